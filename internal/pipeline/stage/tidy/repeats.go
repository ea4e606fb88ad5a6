package tidy

import (
	"fmt"
	"strings"
)

const (
	// minRepeatBytes is what the copies of a line must take up to be worth a note.
	minRepeatBytes = 60
	minRepeatLines = 3
	// minFloodLines is more equal lines than a reader would compare by eye.
	minFloodLines = 20
	// failureTail is how many last lines of a failure stay, blank ones aside.
	failureTail = 3

	repeatNoteStart = "[the line above appears "
)

// collapseRepeats replaces a run of equal lines in a log by one and their count.
func collapseRepeats(text string) string {
	lines, ending := splitLines(text)
	return collapseRuns(lines, len(lines), minRepeatLines) + ending
}

// collapseFloods does so in a failure, but only for long runs before its last lines.
func collapseFloods(text string) string {
	lines, ending := splitLines(text)
	tail := len(lines)
	for left := failureTail; tail > 0 && left > 0; {
		tail--
		if !isBlank(lines[tail]) {
			left--
		}
	}
	return collapseRuns(lines, tail, minFloodLines) + ending
}

// collapseRuns joins lines, with a count for each run of at least shortest lines that ends by limit.
func collapseRuns(lines []string, limit, shortest int) string {
	kept := make([]string, 0, len(lines))
	for start, end := 0, 0; start < len(lines); start = end {
		if strings.Contains(lines[start], repeatNoteStart) {
			// The log's own words could not be told from a count.
			return strings.Join(lines, "\n")
		}
		for end < len(lines) && lines[end] == lines[start] {
			end++
		}
		count := end - start
		if count >= shortest && end <= limit && (count-1)*(len(lines[start])+1) >= minRepeatBytes {
			kept = append(kept, lines[start], fmt.Sprintf("%s%d times in a row]", repeatNoteStart, count))
		} else {
			kept = append(kept, lines[start:end]...)
		}
	}
	return strings.Join(kept, "\n")
}
