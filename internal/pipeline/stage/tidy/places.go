package tidy

import (
	"strconv"
	"strings"

	"github.com/ibid/ibid/internal/text/lazy"
)

var (
	// numberedExtension is the one way in which a hit's path may end in a digit. Any
	// other may be the hour of a time, or a host's address before its port.
	numberedExtension = lazy.Regexp(`\.[a-z]+\d$`)
	// restOfPath is text after "path:12:" that may as well be more of a path.
	restOfPath = lazy.Regexp(`^[\w.+@=-]+/|^/\w`)
)

// place is the file and line that a search printed before a line. The zero place is unknown.
type place struct {
	path   string
	number int
}

// placesOf returns the place of each line that can be read in only one way. A name
// may hold colons, dashes and digits, and so may the text after it.
func placesOf(lines []string) []place {
	places := make([]place, len(lines))
	known := map[string]bool{}
	for i, line := range lines {
		places[i] = placeOfHit(line)
		if places[i].path != "" {
			known[places[i].path] = true
		}
	}
	isContext := make([]bool, len(lines))
	for i, line := range lines {
		readings := placesOfContext(line, known)
		switch {
		case len(readings) == 1 && !holdsAnotherNumber(line, readings[0].path):
			places[i] = readings[0]
			isContext[i] = true
		case len(readings) > 0:
			places[i] = place{}
		}
	}
	for i, p := range places {
		// Context never stands alone.
		before := i > 0 && places[i-1].path != "" && places[i-1].number == p.number-1
		after := i+1 < len(places) && places[i+1].number == p.number+1
		if isContext[i] && !before && !after {
			places[i] = place{}
		}
	}
	return places
}

// placesOfContext returns each reading of line as "path-12-text" with the path of a hit.
func placesOfContext(line string, known map[string]bool) []place {
	var readings []place
	for at := 1; at < min(len(line), maxPathBytes) && line[at] != ':' && line[at] > ' '; at++ {
		if line[at] == '-' && numberBetween(line[at:]) && endsInKnown(line[:at], known) {
			readings = append(readings, placeAt(line, at))
		}
	}
	return readings
}

// endsInKnown allows for a tool that shortens the path of a hit and not of its context.
func endsInKnown(path string, known map[string]bool) bool {
	for depth, more := 0, true; more && depth < maxPathDepth; depth++ {
		if known[path] {
			return true
		}
		_, path, more = strings.Cut(path, "/")
	}
	return false
}

func startsLikeHit(line string) bool {
	at := strings.IndexAny(line[:min(len(line), maxPathBytes)], ": \t\x1b")
	return at > 0 && line[at] == ':' && numberBetween(line[at:])
}

func placeOfHit(line string) place {
	if !startsLikeHit(line) {
		return place{}
	}
	path, rest, _ := strings.Cut(line, ":")
	if !strings.ContainsAny(path, "./") || isDigit(path[len(path)-1]) && !numberedExtension().MatchString(path) {
		return place{}
	}
	_, text, _ := strings.Cut(rest, ":")
	if holdsAnotherNumber(line, path) || restOfPath().MatchString(text[:min(len(text), maxPathBytes)]) {
		return place{}
	}
	return placeAt(line, len(path))
}

// holdsAnotherNumber reports whether line could also have a longer path than this one.
func holdsAnotherNumber(line, path string) bool {
	for at := len(path) + 1; at < min(len(line), 2*maxPathBytes); at++ {
		if (line[at] == ':' || line[at] == '-') && numberBetween(line[at:]) {
			return true
		}
	}
	return false
}

// placeAt reads the number after the separator at this offset, if it can be a line's.
func placeAt(line string, at int) place {
	digits := line[at+1:]
	digits = digits[:digitsAt(digits)]
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || digits[0] == '0' {
		return place{}
	}
	return place{line[:at], int(number)}
}

// numberBetween reports whether s begins with a number between two of the same separator.
func numberBetween(s string) bool {
	end := 1 + digitsAt(s[1:])
	return end > 1 && end < len(s) && s[end] == s[0]
}
