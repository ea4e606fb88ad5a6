package dedup

import (
	"strings"
	"unicode/utf8"
)

const (
	maxNumberDigits = 8
	maxGutterIndent = 16
	maxPathLength   = 512
)

// separator is what ends a gutter.
type separator uint8

const (
	sepNone separator = iota // a number alone: an empty line, trimmed
	sepArrow
	sepTab
	sepSpaces
	// From here on, a tool may print one space after the separator.
	sepColon
	sepDash
	sepBar
	sepSpacedBar
	sepBox
	sepSpacedBox
	separatorCount
)

var separatorText = [separatorCount]string{"", "→", "\t", "  ", ":", "-", "|", " |", "│", " │"}

// gutter is a line number that a tool printed before a line, with the file's
// path if it is a search hit. The zero gutter is none.
type gutter struct {
	number    uint32
	width     uint16
	pathWidth uint16
	separator separator
}

// parseGutter returns what could be a gutter at the start of line.
func parseGutter(line string) gutter {
	indent := 0
	for indent < len(line) && indent < maxGutterIndent && line[indent] == ' ' {
		indent++
	}
	number, end := parseNumber(line, indent)
	if end == len(line) && end > indent {
		return gutter{number: number, width: uint16(end)}
	}
	if end > indent {
		for sep := sepArrow; sep < separatorCount; sep++ {
			if strings.HasPrefix(line[end:], separatorText[sep]) {
				return gutter{number: number, width: uint16(end + len(separatorText[sep])), separator: sep}
			}
		}
	}
	return parsePathGutter(line)
}

// parsePathGutter reads grep's "path:12:" and "path.ext-12-".
func parsePathGutter(line string) gutter {
	hasExtension, hasDot, ambiguous := false, false, false
	for i := 0; i < len(line) && i < maxPathLength; i++ {
		c := line[i]
		if !isPathByte(c) {
			break
		}
		mayEndPath := c == ':' || c == '-' && hasExtension && !ambiguous && line[i-1] != '.'
		if i > 0 && mayEndPath {
			if found, ok := gutterAfterPath(line, i); ok {
				return found
			}
		}
		if c == ':' {
			break
		}
		// In "a.b-01-c.d-7-" a reader may take either number for the line's.
		ambiguous = ambiguous || hasDot && c == '-' && startsWithNumber(line[i+1:], "-")
		hasDot = c == '.' || hasDot && (isWordByte(c) || c >= utf8.RuneSelf)
		hasExtension = c == '.' && i > 0 || hasExtension && isWordByte(c)
	}
	return gutter{}
}

func isPathByte(c byte) bool { return c > ' ' && c != '"' && c != '\\' && c != ']' && c != 0x7f }

// gutterAfterPath reads the ":12:" or "-12-" that follows a path of this width.
func gutterAfterPath(line string, pathWidth int) (gutter, bool) {
	mark := line[pathWidth]
	number, end := parseNumber(line, pathWidth+1)
	if end == pathWidth+1 || end == len(line) || line[end] != mark {
		return gutter{}, false
	}
	found := gutter{number: number, width: uint16(end + 1), pathWidth: uint16(pathWidth), separator: sepColon}
	if mark == ':' {
		return found, true
	}
	found.separator = sepDash
	return found, !readsAsHit(line[end:])
}

// readsAsHit reports whether s could end a path and go on with ":12:".
func readsAsHit(s string) bool {
	s = s[:min(len(s), maxPathLength)]
	at := strings.IndexAny(s, ": \t")
	return at >= 0 && s[at] == ':' && startsWithNumber(s[at+1:], ":")
}

func startsWithNumber(s, then string) bool {
	s = s[:min(len(s), maxPathLength)]
	rest := strings.TrimLeft(s, "0123456789")
	return len(rest) < len(s) && strings.HasPrefix(rest, then)
}

// parseNumber reads a line number at s[start:]. It leaves a leading zero unread,
// since a marker could not give that padding back.
func parseNumber(s string, start int) (number uint32, end int) {
	end = start
	for end < len(s) && end-start < maxNumberDigits && isDigit(s[end]) && (end > start || s[end] != '0') {
		number = number*10 + uint32(s[end]-'0')
		end++
	}
	return number, end
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// core strips everything that could be a gutter, a sign or an indent, however
// often, so that any two lines that could match have the same core.
func core(line string) string {
	for {
		rest := line
		for rest != "" && (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '+' || rest[0] == '-') {
			rest = rest[1:]
		}
		if rest == "" {
			return ""
		}
		width := int(parseGutter(rest).width)
		if width == 0 || width == len(rest) && isDigit(rest[width-1]) {
			return rest
		}
		line = rest[width:]
	}
}
