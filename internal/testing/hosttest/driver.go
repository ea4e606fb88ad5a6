//go:build unix

// Package hosttest runs one table of scenarios in real agent hosts. Only the model
// is scripted, and every check reads the requests that it receives.
//
// A host's test, under the build tag "hosts", implements Driver and calls Run.
// scripts/test-hosts installs the hosts and runs those tests, cut off from the network.
package hosttest

import "testing"

// Driver works one host.
type Driver interface {
	// Read, Shell, Write, Edit, Expand and Delegate word a call to the host's own
	// tool for that job. Paths are absolute.
	Read(path string) Call
	Shell(command string) Call
	Write(path, text string) Call
	Edit(path, old, replacement string) Call
	Expand(id string) Call
	// Delegate starts a sub-agent with an empty history.
	Delegate(prompt string) Call

	// Open starts a new conversation.
	Open(t *testing.T, options Options) Session
	Traits() Traits
}

// Traits are what the scenarios must know of a host.
type Traits struct {
	// Name is the host's column in the table in docs/hosts.md.
	Name string
	// Install is the host's name for "ibid install", if it has one.
	Install string
	// RestoresOrphans means that a marker's text is in every request that has the marker.
	RestoresOrphans bool
	// ChangesStatus means that a plugin can mark a result as failed, and the protocol shows it.
	ChangesStatus bool
	// HidesExitStatus means that a command's result is only its output.
	HidesExitStatus bool
	UsageGaps       UsageGaps
	// Impossible gives the reason for each scenario that the host rules out.
	Impossible map[string]string
}

// Options shape one conversation.
type Options struct {
	// Scenario is its name, for a driver that must configure the host for it.
	Scenario string
	// Rival, if set, asks for a second plugin that runs before or after ours, and
	// replaces Rival.Secret() in every result with RivalMask.
	Rival Rival
}

// Rival is where a second rewriting plugin runs.
type Rival string

// The places.
const (
	RivalBefore Rival = "before"
	RivalAfter  Rival = "after"
)

// RivalMask is what a rival puts for its secret.
const RivalMask = "[hidden by rival]"

// Secret differs by place, so that one host process can load both rivals.
func (r Rival) Secret() string { return "rival-secret-" + string(r) }

// Session is one conversation.
type Session interface {
	// Say sends a prompt and returns when the turn has ended, or the host has
	// refused the prompt.
	Say(t *testing.T, prompt string)
	// Compact has the host compact, so that the results so far are gone. It may
	// send turns of its own first, to push them out of the tail that the host keeps.
	Compact(t *testing.T)
	// Rewind has the host drop the last turn's results, by a rewind or a trim.
	Rewind(t *testing.T)
	// Resume ends the host's process, and continues the conversation in a new one.
	Resume(t *testing.T)
}
