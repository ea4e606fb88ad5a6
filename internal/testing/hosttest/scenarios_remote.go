//go:build unix

package hosttest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/testing/testshared"
)

// ServeShared starts a shared service for the length of the test.
func (w *World) ServeShared(t *testing.T) testshared.Service {
	shared := testshared.Start(t)
	w.SharedCA = shared.CA
	t.Cleanup(func() { w.SharedCA = "" })
	return shared
}

// install records a service where the host has a settings file, and returns the
// variables that the host still needs.
func (s *Scene) install(variables ...string) []string {
	if s.Traits().Install == "" {
		return variables
	}
	s.Env = variables
	s.Ibid(s.T, "install", s.Traits().Install)
	s.Env = nil
	return nil
}

func (s *Scene) misses(cause missed.Cause) (calls int64) {
	for _, count := range missed.Read(s.IbidHome) {
		if count.Cause == cause {
			calls += count.Calls
		}
	}
	return calls
}

func remoteService(s *Scene) {
	s.Turn()
	shared := s.ServeShared(s.T)
	shared.Configure(s.T, redactConfig)
	needed := s.install(shared.Variables()...)
	// A cleanup would run after the test's context has ended, which a host needs to start.
	defer func() {
		// Only the shared service knows these markers.
		s.Env = shared.Variables()
		s.audit()
		s.first = len(s.Model.Requests())
		s.install("IBID_ADDRESS=local")
		s.Env = nil
		s.Ibid(s.T, "start")
		s.Resume(s.T)
	}()
	s.Ibid(s.T, "stop")

	s.Env = slices.Concat(needed, []string{"IBID_TOKEN=wrong"})
	s.Resume(s.T)
	f, before := s.File("a.txt", fileLines), s.misses(missed.Refused)
	passed := s.Cat(f, 1)
	s.Turn(Do(s.Cat(f, 0)), Do(passed))
	s.WantWhole(passed, f)
	if s.misses(missed.Refused) == before {
		s.T.Error("no miss was counted for the wrong token")
	}

	s.Env = needed
	s.Resume(s.T)
	f = s.File("b.txt", fileLines)
	folded := s.Cat(f, 1)
	s.Turn(Do(s.Cat(f, 0)), Do(folded))
	s.WantFolded(folded, f)
	for _, id := range dedup.MarkerIDs(s.Result(folded)) {
		expanded := new(s.Expand(id))
		s.Turn(Do(expanded))
		s.WantWhole(expanded, f)
	}

	// The service has said that it redacts, so nothing passes once it refuses the token.
	withheld := s.Cat(s.File("c.txt", 3), 0)
	s.Turn(After(func() { shared.Revoke(s.T) }, Do(withheld)))
	shared.Configure(s.T, "")
	if !strings.Contains(s.Result(withheld), "withheld") {
		s.T.Errorf("the model got %s", s.Result(withheld))
	}
	if _, err := os.Stat(s.IbidHome.FailClosed()); err != nil {
		s.T.Errorf("other processes were not told of redaction: %v", err)
	}
	s.Env = []string{"IBID_ADDRESS=local"}
	if s.Status(s.T).Running {
		s.T.Error("a local service was started")
	}
}
