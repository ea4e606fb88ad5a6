package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

func (h *host) runTests(text string) *request { return h.call("Bash", `{"command":"go test"}`, text) }

func TestAskingAgain(t *testing.T) {
	log := func(middle string) string { return file("a", 15) + middle + "\n" + file("b", 15) }
	for _, c := range []struct {
		name                 string
		first, second, third string
		want                 ibidv1.PassReason
	}{
		{"unchanged", log("ok"), log("ok"), log("ok"), askedAgain},
		{"new timing each run", log("ok 0.31s"), log("ok 0.42s"), log("ok 0.53s"), askedAgain},
		{"timing inside the marker", log("ok 0.31s"), log("ok 0.31s"), log("ok 12.5s"), askedAgain},
		{"time of day inside the marker", log("at 10:00:01"), log("at 10:00:01"), log("at 10:00:02"), askedAgain},
		{"random id inside the marker", log("run 9f3c2a71be"), log("run 9f3c2a71be"), log("run 04d7e6c1aa"), askedAgain},
		{"a timing that comes", log("ok"), log("ok"), log("ok (3 ms)"), askedAgain},
		{"a timing that goes", log("ok [1m 2s]"), log("ok [1m 2s]"), log("ok"), askedAgain},
		{"a cached test", log("ok pkg 0.3s"), log("ok pkg 0.3s"), log("ok pkg (cached)"), askedAgain},
		{"a slow step's line that comes", log("ok"), log("ok"), log("ok\nslow: load took 3s"), askedAgain},
		{"a slow step's line that goes", log("ok\nslow: 3s"), log("ok\nslow: 3s"), log("ok"), askedAgain},
		{"a temporary folder", log("in /tmp/go-x1"), log("in /tmp/go-x1"), log("in /tmp/go-q7"), askedAgain},
		{"steps that end in another order", log("ok a\nok b"), log("ok a\nok b"), log("ok b\nok a"), askedAgain},
		{"a new outcome", log("ok a 1s"), log("ok a 1s"), log("ok a 1s\nFAIL b") + "FAIL\n", folded},
		{"edited", log("limit = 1"), log("limit = 1"), log("limit = 2"), folded},
		{"grown log", file("a", 20), file("a", 40), file("a", 60), folded},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHost(t)
			h.deliver(h.runTests(c.first), noRepeat)
			h.deliver(h.runTests(c.second), folded)
			h.restart()
			h.send(h.runTests(c.third), c.want)
		})
	}
}

func TestAskingAgainCountsWithinThreeResults(t *testing.T) {
	for between, want := range []ibidv1.PassReason{askedAgain, askedAgain, askedAgain, folded} {
		t.Run(fmt.Sprint(between, " between"), func(t *testing.T) {
			h, text := newHost(t), file("a", 30)
			h.deliver(h.runTests(text), noRepeat)
			h.deliver(h.runTests(text), folded)
			for i := range between {
				h.deliver(h.read(file(strings.Repeat("b", i+1), 30)), noRepeat)
			}
			h.send(h.runTests(text), want)
		})
	}
}

func TestBackingOffForAWhile(t *testing.T) {
	text := file("a", 30)
	for name, struggle := range map[string]func(h *host, id string){
		"asking again": func(h *host, _ string) { h.deliver(h.runTests(text), askedAgain) },
		"expanding":    func(h *host, id string) { h.expand(&ibidv1.ExpandRequest{Id: id}) },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.deliver(h.runTests(text), noRepeat)
			id := h.deliver(h.runTests(text), folded).References[0].Id
			for range 3 {
				struggle(h, id)
			}
			h.restart()
			for range 10 {
				h.deliver(h.read(text), backingOff)
			}
			h.send(h.read(text), folded)
		})
	}
}

func TestAskingAgainForAFoldWhoseSourceHasGoneGetsNoGaps(t *testing.T) {
	h, text := newHost(t), file("a", 100)
	h.configure("profile = 'lean'\n[lean]\nmax_lines = 30")
	h.list(shown("x", text))
	h.deliver(h.shell("./run", text), folded)
	h.list()
	h.deliver(h.shell("./run", text), askedAgain)
}
