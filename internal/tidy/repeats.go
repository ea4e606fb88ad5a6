package tidy

import (
	"fmt"
	"strings"

	"github.com/ibid/ibid/internal/toolcall"
)

// minRepeatBytes is what the copies of a line must take up to be worth a note.
const minRepeatBytes = 60

// collapseRepeats replaces a run of three or more equal lines in a log by one and their count.
func collapseRepeats(prints toolcall.Prints, text string) string {
	if prints != toolcall.Log {
		return text
	}
	lines, ending := splitLines(text)
	kept := make([]string, 0, len(lines))
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && lines[end] == lines[start] {
			end++
		}
		if copies := end - start - 1; copies >= 2 && copies*(len(lines[start])+1) >= minRepeatBytes {
			kept = append(kept, lines[start], fmt.Sprintf("[the line above appears %d times in a row]", copies+1))
		} else {
			kept = append(kept, lines[start:end]...)
		}
	}
	return strings.Join(kept, "\n") + ending
}
