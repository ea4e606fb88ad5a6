package pipeline_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

// passage is one long line with quotes in it, which JSON must escape.
func passage(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(file(name, 20), "request", `"request"`)), " ")
}

func enveloped(text string) string {
	envelope, _ := json.Marshal(map[string]string{"content": text})
	return string(envelope)
}

// foldInsideALine returns a result that has a passage between other words, and what it was folded to.
func (h *host) foldInsideALine(wrap func(string) string) (original, holder string) {
	h.Helper()
	h.deliver(h.read("first: "+passage("a")+" (old)\n"), noRepeat)
	original = wrap("\tsecond hit " + passage("a") + " and more\nthe end\n")
	holder = output(h.deliver(h.read(original), folded))
	h.wantIn(holder, "second hit [ibid ")
	h.wantIn(holder, "] and more")
	return original, holder
}

func asItIs(text string) string { return text }

func TestAMarkerInsideALineBlocksAWrite(t *testing.T) {
	h := newHost(t)
	_, holder := h.foldInsideALine(asItIs)
	h.wantIn(h.check("Write", map[string]any{"path": "b", "content": holder}, true).BlockReason, dedup.MarkerIDs(holder)[0])
}

func TestAMarkerInsideALineIsRestoredInPlace(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'exact'\n" + restoring)
	original, holder := h.foldInsideALine(asItIs)
	marker := holder[strings.Index(holder, "[ibid ") : strings.LastIndex(holder, "]")+1]
	for content, want := range map[string]string{
		holder:                 original,
		"  " + marker + "\n":   "  " + passage("a") + "\n",
		marker + ", " + marker: passage("a") + ", " + passage("a"),
		// A marker that was reworded blocks the call.
		"[ibid " + dedup.MarkerIDs(marker)[0] + ": as before]\n": "",
	} {
		if got := h.written(content); got != want {
			t.Errorf("for %q the file would get %q", content, got)
		}
	}
	if verdict := h.check("Bash", map[string]any{"command": "echo " + marker}, true); verdict.BlockReason == "" {
		t.Errorf("the shell would run %s", verdict.Arguments)
	}
}

func TestAPartIsRestoredWithTheEscapesOfItsMarker(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'exact'\n" + restoring)
	original, holder := h.foldInsideALine(enveloped)
	if got := h.written(holder); got != original {
		t.Errorf("a JSON file would get %q", got)
	}
	var copied struct{ Content string }
	if err := json.Unmarshal([]byte(holder), &copied); err != nil {
		t.Fatal(err)
	}
	if got := h.written(copied.Content); enveloped(got) != original {
		t.Errorf("a plain file would get %q", got)
	}
}

func TestAPartThatMayHoldLineNumbersIsNotRestored(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'exact'\n" + restoring)
	text := passage("a") + "\n" + prefixed("N|", file("b", 3)) + passage("c")
	h.show(ran("./show a", "one "+text+" two"), noRepeat)
	holder := output(h.show(ran("./show b", "three "+text+" four"), folded))
	if got := h.written(holder); got != "" {
		t.Errorf("for %q the file would get %q", holder, got)
	}
}

func TestAnOrphanInsideALine(t *testing.T) {
	for name, wrap := range map[string]func(string) string{"plain": asItIs, "in JSON": enveloped} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			original, holder := h.foldInsideALine(wrap)
			if orphans := h.list(shown("c9", "<doc>"+passage("a")+"</doc>"), listed("c2", holder)).Orphans; len(orphans) > 0 {
				t.Fatalf("orphans %v, though another result has the text", orphans)
			}
			orphans := h.list(shown("c9", passage("a")[:400]), listed("c2", holder)).Orphans
			if len(orphans) != 1 || strings.Replace(holder, string(orphans[0].Marker), string(orphans[0].Text), 1) != original {
				t.Errorf("orphans %v, want one that restores the line", orphans)
			}
		})
	}
}
