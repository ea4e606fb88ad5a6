package setup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/probe"
)

// ProbeSession begins the name of each session that only tests a round trip.
const ProbeSession = probe.Prefix

// Probe is a made-up tool result. Send it twice, expand the marker in the second
// reply, and Check the outcome.
type Probe struct{ Session, Text string }

// NewProbe returns a probe in a session of its own.
func NewProbe() Probe {
	lines := make([]string, 40)
	for i := range lines {
		lines[i] = fmt.Sprintf("probe line %d, which tests that a repeat is folded and comes back", i+1)
	}
	return Probe{Session: ProbeSession + rand.Text(), Text: strings.Join(lines, "\n")}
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
