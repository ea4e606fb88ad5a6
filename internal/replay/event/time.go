package event

import (
	"strings"
	"time"
)

// ParseTime reads a time in the form of RFC 3339. It may have a space for the T, and is local if it has no zone.
func ParseTime(text string) (time.Time, error) {
	text = strings.Replace(text, " ", "T", 1)
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	return time.ParseInLocation("2006-01-02T15:04:05", text, time.Local)
}
