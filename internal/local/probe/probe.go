// Package probe tells the sessions of "ibid doctor" from those of agents.
package probe

import (
	"slices"
	"strings"
)

// Prefix begins the name of each session that only tests a round trip.
const Prefix = "ibid-doctor-"

// UUIDPrefix takes its place for a host whose sessions must be named by a UUID.
const UUIDPrefix = "1b1dd0c7-0000-4000-8000-"

// Is reports whether the session only tests a round trip.
func Is(session string) bool {
	return strings.HasPrefix(session, Prefix) || strings.HasPrefix(session, UUIDPrefix)
}

// Only reports whether there are sessions, and each only tests a round trip.
func Only(sessions []string) bool {
	return len(sessions) > 0 && !slices.ContainsFunc(sessions, func(session string) bool { return !Is(session) })
}
