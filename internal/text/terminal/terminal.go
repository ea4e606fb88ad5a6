// Package terminal writes untrusted text where a person will read it.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"
)

// Is reports whether stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Text spells out every character that could drive a terminal or reorder a line.
// It keeps tabs and line endings.
func Text(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && drives(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is Text on one line.
func Line(text string) string { return strings.NewReplacer("\n", `\n`, "\t", " ").Replace(Text(text)) }

// Warn writes one line about a problem.
func Warn(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, "ibid:", Line(fmt.Sprintf(format, args...)))
}

// Number writes n with a comma between thousands.
func Number[N ~int | ~int64 | ~uint64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Percent writes part as a share of whole.
func Percent[N ~int | ~int64](part, whole N) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}
