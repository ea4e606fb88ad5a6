package pipeline_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

const restoring = "[input]\nmarkers = 'restore'\n"

// written returns what a write of this content puts in the file, or "" if it is blocked.
func (h *host) written(content string) string {
	var got struct{ Content string }
	_ = json.Unmarshal(h.check("Write", map[string]any{"path": "b", "content": content}, true).Arguments, &got)
	return got.Content
}

func TestRestoringNeverTakesAFilesOwnNumbersOrSigns(t *testing.T) {
	rows := file("a", 30)
	table, patch := prefixed("N\t", rows), "@@ -0,0 +1,30 @@\n"+prefixed("+", rows)
	for name, c := range map[string][2]toolOutput{
		"a table twice":                {opened("Read", table), opened("Read", table)},
		"a table, printed twice":       {ran("cat a", table), ran("cat b", table)},
		"a table, first numbered":      {opened("Read", prefixed("N→", table)), opened("read", table)},
		"a table, first without ids":   {ran("cat a", rows), opened("read", table)},
		"a patch file, and a part":     {opened("Read", patch), opened("Read", strings.Replace(patch, "1,30", "2,30", 1))},
		"a patch file, after its text": {ran("cat a", rows), ran("./show a.patch", patch)},
	} {
		h := newHost(t)
		h.configure("profile = 'exact'\n" + restoring)
		h.show(c[0], noRepeat)
		marker := string(h.show(c[1], folded).References[0].Marker)
		if got := h.written(marker + "\n"); !strings.HasSuffix(c[1].text, got) {
			t.Errorf("%s: the file would get %.120q", name, got)
		}
	}
}

func TestAPatchFileIsNotWrittenWithoutItsSigns(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.configure("profile = 'exact'\n" + restoring)
	marker := h.markerFor(text, "@@ -0,0 +1,30 @@\n"+prefixed("+", text), 0)
	if verdict := h.check("Write", map[string]any{"path": "fix.patch", "content": marker}, true); verdict.BlockReason == "" {
		t.Errorf("the file would get %.120q", verdict.Arguments)
	}
}

func TestNumbersThatOnlyAToolPrintsAreLeftOutOfARestore(t *testing.T) {
	text := file("a", 30)
	envelope, _ := json.Marshal(map[string]string{"content": prefixed("N|", text)})
	for form, escapes := range map[string]int{prefixed("N→", text): 0, prefixed("    N\t", text): 0, prefixed("a.go:N:", text): 0, string(envelope): 1} {
		h := newHost(t)
		h.configure("profile = 'exact'\n" + restoring)
		h.pass(h.printing(form))
		_, reply := h.pass(h.printing(form))
		if got := h.written(dedup.Unescape(string(reply.References[0].Marker), escapes) + "\n"); got != text {
			t.Errorf("from %.30q the file would get %.120q", form, got)
		}
	}
}

func TestRestoringKeepsCRLF(t *testing.T) {
	text := strings.ReplaceAll(file("a", 30), "\n", "\r\n")
	h := newHost(t)
	h.configure("profile = 'exact'\n" + restoring)
	marker := h.markerFor(text, text, 0)
	for _, end := range []string{"\r\n", "\n"} {
		if got := h.written(marker + end); got != text {
			t.Errorf("the file would end in %q", got[max(len(got)-9, 0):])
		}
	}
}

func TestWhatLeanThinnedIsNotRestored(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'lean'\n[lean]\nsparse_line_numbers = true\n" + restoring)
	text := strings.ReplaceAll(file("a", 60), "\n", "\n\n")
	h.pass(h.read(prefixed("   N\t", text)))
	_, reply := h.pass(h.read(prefixed("   N\t", text)))
	if got := h.written(string(reply.References[0].Marker) + "\n"); !strings.Contains(text, got) {
		t.Errorf("the file would get %.300q", got)
	}
}
