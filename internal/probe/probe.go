// Package probe tells the sessions of "ibid doctor" from those of agents.
package probe

import "strings"

// Prefix begins the name of each session that only tests a round trip.
const Prefix = "ibid-doctor-"

// Is reports whether the session only tests a round trip.
func Is(session string) bool { return strings.HasPrefix(session, Prefix) }
