package dedup_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/replay/audit"
)

const testID = "123456789012"

// reader is an index, and beside it an audit of what went into the index.
type reader struct {
	index   dedup.Index
	shown   audit.Context
	options dedup.Options
}

func newReader(sources ...string) *reader {
	r := &reader{options: dedup.Options{
		Count: func(text string) int { return (len(text) + 3) / 4 },
		Name:  func(id dedup.SourceID) string { return fmt.Sprintf("Read f%d", id) },
	}}
	for i, text := range sources {
		r.index.Add(dedup.SourceID(i+1), text)
		r.shown.Show(text)
	}
	return r
}

// fold returns text with its markers in place, once it has checked what must
// hold for every result.
func (r *reader) fold(t *testing.T, text string) (string, []dedup.Reference) {
	t.Helper()
	references := r.index.Fold([]string{text}, r.options)
	var reply client.Reply
	at := 0
	for _, ref := range references {
		if ref.Start < at || ref.End <= ref.Start || ref.End > len(text) {
			t.Fatalf("reference %d-%d follows offset %d in %d bytes", ref.Start, ref.End, at, len(text))
		}
		marker := ref.Marker(testID)
		if strings.ContainsAny(marker, "\n\r\v\f\x1b\u0085\u2028\u2029") || !utf8.ValidString(marker) {
			t.Fatalf("marker %q is not one line of text", marker)
		}
		if ref.InLine {
			checkEdges(t, text, ref)
		} else if !onWholeLines(text, ref) && !onJSONValues(text, ref) {
			t.Fatalf("%q is neither whole lines nor JSON values", text[ref.Start:ref.End])
		}
		reply.Text += text[at:ref.Start] + marker
		reply.References = append(reply.References, client.Reference{ID: testID, Marker: marker, Text: text[ref.Start:ref.End]})
		at = ref.End
	}
	reply.Text += text[at:]
	// Once a host has numbered its lines, a document is no longer JSON.
	if r.options.FirstLine == 0 && json.Valid([]byte(text)) && !json.Valid([]byte(reply.Text)) {
		t.Fatalf("JSON became %q", reply.Text)
	}
	if utf8.ValidString(text) && !utf8.ValidString(reply.Text) {
		t.Fatalf("UTF-8 became %q", reply.Text)
	}
	// The audit finds markers by their text, so a result that quotes one misleads it.
	if !strings.Contains(text, testID) {
		if err := r.shown.Check(text, reply); err != nil {
			t.Fatalf("%v:\n%q", err, reply.Text)
		}
	}
	return reply.Text, references
}

func onWholeLines(text string, ref dedup.Reference) bool {
	before, after := text[:ref.Start], text[ref.End:]
	if ref.Escapes == 0 {
		return (before == "" || strings.HasSuffix(before, "\n")) &&
			(after == "" || after == "\r" || after[0] == '\n' || strings.HasPrefix(after, "\r\n"))
	}
	before, after = strings.ToLower(before), strings.ToLower(strings.TrimLeft(after, `\`))
	starts, ends := false, false
	for _, edge := range []string{`"`, "n", "r", "u000a", "u000d", "u0022"} {
		starts = starts || edge == `"` && strings.HasSuffix(before, edge) || strings.HasSuffix(before, `\`+edge)
		ends = ends || strings.HasPrefix(after, edge) && (edge == `"` || text[ref.End] == '\\')
	}
	return starts && ends
}

// checkEdges checks that a reference inside a line cuts no word, character or escape in two.
func checkEdges(t *testing.T, text string, ref dedup.Reference) {
	t.Helper()
	isLatin := func(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
	for _, at := range []int{ref.Start, ref.End} {
		if at == 0 || at == len(text) {
			continue
		}
		backslashes := at - len(strings.TrimRight(text[:at], `\`))
		afterEscape := escapeAtEnd.MatchString(text[max(at-6, 0):at])
		inEscape := backslashes%2 == 1 && text[at] != '\n' && text[at] != '\r' && ref.Escapes == 0
		if inEscape || utf8.ValidString(text) && !utf8.RuneStart(text[at]) || isLatin(text[at-1]) && isLatin(text[at]) && !afterEscape {
			t.Fatalf("an edge at %q|%q", text[max(at-12, 0):at], text[at:min(at+12, len(text))])
		}
	}
}

var escapeAtEnd = regexp.MustCompile(`\\(?:[ntrf]|u[0-9a-fA-F]{4})$`)

func onJSONValues(text string, ref dedup.Reference) bool {
	values := dedup.Unescape(text[ref.Start:ref.End], ref.Escapes)
	return json.Valid([]byte("[" + strings.NewReplacer("NaN", "0.0", "Infinity", "1.0").Replace(values) + "]"))
}

// code returns lines from..to of a file in which every line starts differently.
func code(from, to int) []string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, fmt.Sprintf("value%02d := compute(input, %d) // one step of the whole sum", n, 7*n))
	}
	return lines
}

func join(parts ...[]string) string {
	var all []string
	for _, lines := range parts {
		all = append(all, lines...)
	}
	return strings.Join(all, "\n") + "\n"
}

func lines(all ...string) []string { return all }

func numbered(format string, first int, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = fmt.Sprintf(format, first+i) + line
	}
	return out
}

func prefixed(prefix string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = prefix + line
	}
	return out
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func quoted(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(text); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func inJSON(text string) string { return `{"output":` + quoted(text) + `,"took":1.50}` }

func marker(description string) string { return "[ibid " + testID + ": " + description + "]" }

// repeatTo joins piece(0), piece(1) and so on until they hold size bytes.
func repeatTo(size int, piece func(i int) string) string {
	var out strings.Builder
	for i := 0; out.Len() < size; i++ {
		out.WriteString(piece(i))
	}
	return out.String()
}

// seededLines is the same text on every run and every machine.
func seededLines(size int) string {
	random := rand.NewPCG(1, 2)
	return repeatTo(size, func(int) string {
		return fmt.Sprintf("%x %s%x\n", random.Uint64(), strings.Repeat("word ", int(random.Uint64()%12)), random.Uint64())
	})
}
