package setup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/local/probe"
)

// ProbeSession begins the name of each session that only tests a round trip.
const ProbeSession = probe.Prefix

// Probe is a made-up tool result. Send it twice, expand the marker in the second
// reply, and Check the outcome.
type Probe struct {
	Session, Text string
	// env is added to the environment of a script.
	env []string
}

// NewProbe returns a probe in a session of its own.
func NewProbe() Probe { return probeIn(ProbeSession + rand.Text()) }

// NewUUIDProbe is NewProbe for a host whose sessions must be named by a UUID.
func NewUUIDProbe() Probe {
	return probeIn(probe.UUIDPrefix + uuid.NewString()[len(probe.UUIDPrefix):])
}

func probeIn(session string) Probe {
	lines := make([]string, 40)
	for i := range lines {
		lines[i] = fmt.Sprintf("probe line %d, which tests that a repeat is folded and comes back", i+1)
	}
	probed.Lock()
	defer probed.Unlock()
	probed.sessions = append(probed.sessions, session)
	return Probe{Session: session, Text: strings.Join(lines, "\n")}
}

// probed lists the sessions of the probes, so that doctor can remove them for every host.
var probed struct {
	sync.Mutex
	sessions []string
}

// TakeProbed returns the sessions of the probes that were made since it was last called.
func TakeProbed() []string {
	probed.Lock()
	defer probed.Unlock()
	sessions := probed.sessions
	probed.sessions = nil
	return sessions
}

// Check says what went wrong, given the second reply and its marker's expansion.
func (p Probe) Check(reply, expansion string) error {
	if len(dedup.MarkerIDs(reply)) == 0 {
		return errors.New("a repeat was not folded")
	}
	if !strings.Contains(expansion, p.Text) {
		return fmt.Errorf("a marker did not expand to its text: %.100q", expansion)
	}
	return nil
}
