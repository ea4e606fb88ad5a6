// Package marker has what a model sees in the place of text, and its way back to that text.
package marker

import "regexp"

var whole = regexp.MustCompile(`^\[ibid (\d{12,})(.*)\]$`)

// Whole returns the id of the marker that line consists of, or "" if it is not one marker.
func Whole(line string) string {
	match := whole.FindStringSubmatch(line)
	if match == nil || another.MatchString(match[2]) {
		return ""
	}
	return match[1]
}

var another = regexp.MustCompile(`\[ibid \d{12,}`)
