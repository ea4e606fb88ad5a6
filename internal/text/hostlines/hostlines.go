// Package hostlines knows the lines that hosts put around what a command printed.
package hostlines

import "strings"

// IsTrailer reports whether line is one that a host adds below a command's output, and
// that says nothing of how the command went. It is not one of a failure's last lines.
func IsTrailer(line string) bool {
	line = strings.TrimSpace(line)
	return line == "</untrusted_context>" || strings.HasPrefix(line, "Process Group PGID: ")
}

// Codex puts a heading above a command's output. The lines between its first and last differ by version.
const codexHeadingStart, codexHeadingEnd = "Chunk ID: ", "\nOutput:\n"

// maxHeadingBytes is well over the length of any heading.
const maxHeadingBytes = 300

// HeadingLength returns how many of the first bytes of a result are a host's heading. Every result
// has much the same one, so a marker that quoted it would tell the reader nothing.
func HeadingLength(result string) int {
	at := strings.Index(result[:min(len(result), maxHeadingBytes)], codexHeadingEnd)
	if at < 0 || !strings.HasPrefix(result, codexHeadingStart) {
		return 0
	}
	return at + len(codexHeadingEnd)
}
