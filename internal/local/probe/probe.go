// Package probe tells the sessions of "ibid doctor" from those of agents.
package probe

import (
	"slices"
	"strings"
)

// Prefix begins the name of each session that only tests a round trip.
const Prefix = "ibid-doctor-"

// Is reports whether the session only tests a round trip.
func Is(session string) bool { return strings.HasPrefix(session, Prefix) }

// Only reports whether there are sessions, and each only tests a round trip.
func Only(sessions []string) bool {
	return len(sessions) > 0 && !slices.ContainsFunc(sessions, func(session string) bool { return !Is(session) })
}
