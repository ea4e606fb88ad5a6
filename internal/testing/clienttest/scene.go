//go:build unix

package clienttest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

const (
	// patient is the timeout where none must be reached, and impatient where one must.
	patient   = time.Minute
	impatient = 3 * time.Second
)

// scene is one scenario's home and client.
type scene struct {
	*testing.T
	driver  Driver
	options Options
	home    home.Dir
	client  Client
}

// Run plays every scenario.
func Run(t *testing.T, driver Driver) {
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			dir := testbinary.Home(t)
			options := Options{Home: dir, Binary: testbinary.Path(t), TimeoutMs: patient.Milliseconds()}
			scenario.play(&scene{T: t, driver: driver, options: options, home: home.Dir(dir)})
		})
	}
}

// do makes the client on its first use, so a scenario sets its options before.
func (s *scene) do(request Request) Answer {
	s.Helper()
	if s.client == nil {
		s.client = s.driver(s.T, s.options)
	}
	request.History = append([]Result{}, request.History...)
	return s.client(request)
}

// newProcess has the next request go to a new client.
func (s *scene) newProcess() { s.client = nil }

func (s *scene) faulty() *faulty { return serveFaulty(s.T, s.home) }

// breakProgram gives the client a program that cannot start the service, and counts its runs.
func (s *scene) breakProgram() (runs func() int) {
	s.options.Binary = s.home.Path("broken")
	check(s.T, os.WriteFile(s.options.Binary, []byte("#!/bin/sh\nprintf . >>\"$0.runs\"\nexit 1\n"), 0o700))
	return func() int {
		dots, _ := os.ReadFile(s.options.Binary + ".runs") // there is none before the first run
		return len(dots)
	}
}

func (s *scene) ibid(args ...string) []byte {
	s.Helper()
	command := exec.Command(testbinary.Path(s), args...)
	command.Env = []string{home.Variable + "=" + string(s.home)}
	output, err := command.Output()
	check(s.T, err)
	return output
}

// awaitClosedSockets waits for a killed service to go. Until then its sockets still take connections.
func (s *scene) awaitClosedSockets() {
	for _, find := range []func() (string, error){s.home.Socket, s.home.HTTPSocket} {
		socket, err := find()
		check(s.T, err)
		for conn, err := net.Dial("unix", socket); err == nil; conn, err = net.Dial("unix", socket) {
			conn.Close()
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (s *scene) wantMisses(want ...missed.Cause) {
	s.Helper()
	var got []missed.Cause
	for _, count := range missed.Read(s.home) {
		got = append(got, count.Cause)
	}
	if !slices.Equal(got, want) {
		s.Errorf("the misses are %q, want %q", got, want)
	}
}

func linesAbout(subject string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s, line %d: the naïve value is %d today 😀\n", subject, i, i*7919%1009)
	}
	return text.String()
}

var (
	repeated = linesAbout("alpha", 40)
	source   = Result{"a", repeated}
)

// reads is a history in which each of so many results is the same.
func reads(count int) (history []Result) {
	for i := range count {
		history = append(history, Result{string(rune('a' + i)), repeated})
	}
	return history
}

// repeat passes a result that the history has.
func (s *scene) repeat(id string) Answer {
	s.Helper()
	return s.do(Request{Op: Transform, Result: Result{id, repeated}, History: []Result{source}})
}

func (s *scene) rewrite(history []Result) Answer {
	s.Helper()
	return s.do(Request{Op: Rewrite, History: history})
}

// wantFolded checks the answer's last text, and returns its marker's id.
func (s *scene) wantFolded(answer Answer) string {
	s.Helper()
	if answer.Failed || len(answer.Texts) == 0 {
		s.Fatalf("got %+v, want a marker", answer)
	}
	ids := dedup.MarkerIDs(last(answer.Texts))
	if len(ids) == 0 {
		s.Fatalf("no marker in %.200q", last(answer.Texts))
	}
	return ids[0]
}

func (s *scene) wantFailedOpen(answer Answer) {
	s.Helper()
	if !answer.Failed || answer.Refused || len(answer.Texts) == 0 || last(answer.Texts) != repeated {
		s.Fatalf("got %.300v, want the result as it was, and a failure", fmt.Sprintf("%+v", answer))
	}
}

func (s *scene) wantExtension(earlier, later Answer) {
	s.Helper()
	if len(later.Texts) < len(earlier.Texts) || !slices.Equal(later.Texts[:len(earlier.Texts)], earlier.Texts) {
		s.Fatalf("the request changed from\n%.200q\nto\n%.200q", earlier.Texts, later.Texts)
	}
}

func last(texts []string) string { return texts[len(texts)-1] }
