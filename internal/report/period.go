package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParsePeriod reads a day or a month as people name it, in local time, and returns when it
// begins and when the next does. A moment begins and ends at once.
func ParsePeriod(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.TrimSpace(text)
	if days, ok := daysAgo(text); ok {
		text = now.AddDate(0, 0, -days).Format(time.DateOnly)
	}
	for _, form := range []struct {
		layout       string
		months, days int
	}{{time.DateOnly, 0, 1}, {"20060102", 0, 1}, {"2006-01", 1, 0}, {time.RFC3339, 0, 0}} {
		if start, err := time.ParseInLocation(form.layout, text, now.Location()); err == nil {
			return start, start.AddDate(0, form.months, form.days), nil
		}
	}
	return start, end, fmt.Errorf("%q is no date: use a form such as 2026-12-01, 2026-12, today or 7d", text)
}

func daysAgo(text string) (days int, ok bool) {
	switch strings.ToLower(text) {
	case "today":
		return 0, true
	case "yesterday":
		return 1, true
	}
	digits, hasUnit := strings.CutSuffix(text, "d")
	number, err := strconv.ParseUint(digits, 10, 16)
	return int(number), hasUnit && err == nil
}
