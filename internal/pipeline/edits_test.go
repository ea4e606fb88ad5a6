package pipeline_test

import (
	"encoding/json"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

const afterFailedEdit = ibidv1.PassReason_PASS_REASON_AFTER_FAILED_EDIT

func (h *host) edit(tool string, arguments map[string]string, answer string) *request {
	data, _ := json.Marshal(arguments)
	r := h.call(tool, string(data), answer)
	r.ArgumentsAreSource = true
	return r
}

func (h *host) readFile(path, text string) *request {
	return h.call("Read", `{"path":"`+path+`"}`, text)
}

func TestASmallEditStaysVisibleThoughItsEchoHasIt(t *testing.T) {
	before := file("a", 80)
	old, changed := linesOf(before, 40, 40), "total := recount(ledger)\n"
	after := strings.Replace(before, old, changed, 1)
	patch := "*** Begin Patch\n*** Update File: a.go\n@@\n-" + old + "+" + changed + "*** End Patch\n"
	for tool, arguments := range map[string]map[string]string{
		"Edit":        {"path": "a.go", "old_string": old, "new_string": changed},
		"apply_patch": {"input": patch},
	} {
		t.Run(tool, func(t *testing.T) {
			h := newHost(t)
			h.deliver(h.readFile("a.go", before), noRepeat)
			// The whole file is echoed, so that one marker could stand for the next read.
			h.list(listed("c1", before), shown("echo", after))
			h.pass(h.edit(tool, arguments, "Updated a.go"))
			got := output(h.deliver(h.readFile("a.go", after), folded))
			h.wantIn(got, "\n"+changed)
			if strings.Contains(got, linesOf(after, 20, 20)) || strings.Contains(got, linesOf(after, 60, 60)) {
				t.Errorf("the rest was not folded:\n%s", got)
			}
		})
	}
}

func TestAnEditOfAFewBytesStaysVisible(t *testing.T) {
	h := newHost(t)
	after := file("a", 40) + "retries = 30\n" + file("b", 40)
	h.arrive(shown("echo", after))
	h.pass(h.edit("Edit", map[string]string{"path": "a", "oldText": "= 3", "newText": "retries = 30"}, "ok"))
	h.wantIn(output(h.deliver(h.readFile("a", after), folded)), "\nretries = 30\n")
}

func TestOnlyTheFirstReadAfterAFailedEditIsWhole(t *testing.T) {
	text := file("a", 30)
	for name, c := range map[string]struct {
		tool, answer string
		flagged      bool
	}{
		"flagged":   {"Edit", "Nothing was changed.", true},
		"unflagged": {"patch", `{"success": false, "error": "Could not find a match for old_string in the file"}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.deliver(h.readFile("a.go", text), noRepeat)
			failed := h.edit(c.tool, map[string]string{"path": "a.go", "old_string": "absent", "new_string": "present"}, c.answer)
			failed.IsError = c.flagged
			h.pass(failed)
			h.deliver(h.readFile("b.go", text), folded)
			h.restart()
			h.deliver(h.readFile("a.go", text), afterFailedEdit)
			h.deliver(h.readFile("a.go", text), folded)
		})
	}
}

func TestAReadAfterAnEditThatAppliedIsFolded(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.readFile("a.go", text), noRepeat)
	h.pass(h.edit("patch", map[string]string{"path": "a.go", "old_string": "x", "new_string": "y"}, `{"success": true}`))
	h.deliver(h.readFile("a.go", text), folded)
}

func TestAGrowingFileInAnEnvelopeIsNotAskedForAgain(t *testing.T) {
	h := newHost(t)
	read := func(lines int) *request {
		return h.call("read_file", `{"path":"a.log"}`, enveloped(prefixed("N|", file("a", lines))))
	}
	h.deliver(read(30), noRepeat)
	h.deliver(read(60), folded)
	h.wantIn(output(h.deliver(read(90), folded)), "a90 :=")
	h.deliver(read(90), askedAgain)
}
