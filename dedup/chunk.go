package dedup

import (
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

const (
	minChunk = 1 << 10
	maxChunk = 64 << 10
	// A cut falls every 2^cutBits bytes on average: enough text to compress well.
	cutBits = 13
	// lineReach is how far a cut moves to land on the end of a line.
	lineReach = 1 << 10
	// gearWindow is how many bytes the rolling hash remembers.
	gearWindow = 64
)

var gearTable = sync.OnceValue(func() *[256]uint64 {
	var table [256]uint64
	for b := range table {
		table[b] = xxhash.Sum64([]byte{byte(b)})
	}
	return &table
})

// Split cuts text into chunks that join back to it. A cut depends only on the
// bytes just before it, so an edit changes only the chunks around it. Cuts fall
// after a newline, except inside very long lines.
func Split(text string) []string {
	var chunks []string
	for text != "" {
		end := firstCut(text)
		chunks = append(chunks, text[:end])
		text = text[end:]
	}
	return chunks
}

func firstCut(text string) int {
	gear := gearTable()
	limit := min(len(text), maxChunk)
	var hash uint64
	for i := minChunk - gearWindow; i < limit; i++ {
		hash = hash<<1 + gear[text[i]]
		if hash>>(64-cutBits) == 0 && i >= minChunk {
			return lineEndNear(text, i)
		}
	}
	if limit == len(text) {
		return limit
	}
	return lineEndNear(text, limit)
}

func lineEndNear(text string, at int) int {
	reach := text[at:min(len(text), at+lineReach)]
	return at + max(strings.IndexByte(reach, '\n'), 0) + 1
}
