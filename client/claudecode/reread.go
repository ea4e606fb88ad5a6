package claudecode

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// askWindow is for how many results the service takes a repeated call as asking again.
	askWindow = 3
	// maxRereadBytes is the largest file that is read for the host.
	maxRereadBytes = 16 << 20
)

// foldedRead describes a Read that got markers. Some versions answer a repeat
// with a stub that points to those markers, so asking again would lead nowhere.
type foldedRead struct {
	Input, Content               string // digests
	StartLine, Lines, TotalLines int
}

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func inputDigest(call toolCall) string {
	input := call.Input.Clone()
	_ = input.Canonicalize() // if it fails, the input must recur as it was written
	return digestOf(string(input))
}

// noteResult remembers the last few results, with an empty entry for any but a folded Read.
func (t *thread) noteResult(call toolCall, folded bool) {
	var read foldedRead
	output, _ := decode[fields](call.Response)
	if folded && call.Tool == "Read" {
		file := field[fields](output, "file")
		content := field[string](file, "content")
		read = foldedRead{
			Input:      inputDigest(call),
			Content:    digestOf(content),
			StartLine:  field[int](file, "startLine"),
			Lines:      strings.Count(content, "\n") + 1,
			TotalLines: field[int](file, "totalLines"),
		}
	}
	t.Reads = append(t.Reads[max(len(t.Reads)-askWindow+1, 0):], read)
}

// unstubbed replaces a stub by the text that the earlier Read gave, provided that the
// file still has exactly that text.
func (t *thread) unstubbed(call toolCall) jsontext.Value {
	output, _ := decode[fields](call.Response)
	if call.Tool != "Read" || field[string](output, "type") != "file_unchanged" {
		return call.Response
	}
	file := field[fields](output, "file")
	at := slices.IndexFunc(t.Reads, func(read foldedRead) bool { return read.Input == inputDigest(call) })
	info, err := os.Stat(field[string](file, "filePath"))
	if at < 0 || err != nil || !info.Mode().IsRegular() || info.Size() > maxRereadBytes {
		return call.Response
	}
	read := t.Reads[at]
	data, _ := os.ReadFile(field[string](file, "filePath")) // if this fails, the digest does not match
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), "\n")
	lines = lines[min(max(read.StartLine-1, 0), len(lines)):]
	content := strings.Join(lines[:min(read.Lines, len(lines))], "\n")
	if digestOf(content) != read.Content {
		return call.Response
	}
	file.set("content", content)
	file.set("startLine", read.StartLine)
	file.set("numLines", read.Lines)
	file.set("totalLines", read.TotalLines)
	return encode(output.set("type", "text").set("file", file))
}
