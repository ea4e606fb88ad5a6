package dedup

import (
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/ibid/ibid/internal/text/hostlines"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	// failureTail is how many last lines of a failure stay, blank ones aside.
	failureTail = 3
	// statusReach is how far from either end of a result an exit status is sought.
	statusReach = 400
	// fewChanges is how many changed lines of a diff stay visible, in a row or in all.
	fewChanges = 20

	reminderOpen, reminderClose = "<system-reminder>", "</system-reminder>"
)

// fences are the edges that hosts draw around untrusted content.
var fences = []string{"untrusted_tool_result", "untrusted_context", "EXTERNAL_UNTRUSTED_CONTENT"}

// Fenced reports whether a host has marked part of text as untrusted.
func Fenced(text string) bool {
	return slices.ContainsFunc(fences, func(fence string) bool { return strings.Contains(text, fence) })
}

// guarded lists, in order and without overlap, the parts of a text that are
// addressed to the model: reminders, fences and markers.
type guarded []span

func findGuarded(text string) guarded {
	var found guarded
	for at := range marker.All(text) {
		found = append(found, span{at, at + len(marker.Opening)})
	}
	for _, word := range append([]string{reminderClose}, fences...) {
		for at := range occurrences(text, word) {
			found = append(found, span{at, at + len(word)})
		}
	}
	closes := slices.Collect(occurrences(text, reminderClose))
	for at := range occurrences(text, reminderOpen) {
		end := at + len(reminderOpen)
		if i, _ := slices.BinarySearch(closes, at); i < len(closes) {
			end = closes[i] + len(reminderClose)
		}
		found = append(found, span{at, end})
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	merged := found[:0]
	for _, s := range found {
		if last := len(merged) - 1; last >= 0 && s.overlaps(merged[last]) {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (g guarded) touching(s span) guarded {
	first := sort.Search(len(g), func(i int) bool { return g[i].end > s.start })
	end := sort.Search(len(g), func(i int) bool { return g[i].start >= s.end })
	return g[first:max(first, end)]
}

// crosses reports whether a guarded part reaches into s from outside it.
func (g guarded) crosses(s span) bool {
	return slices.ContainsFunc(g.touching(s), func(part span) bool { return !s.contains(part) })
}

var failedStatus = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(exit(ed)?[ _]?(with )?(code|status)|return_?code)\W{1,6}[1-9]`)
})

// reportsFailure finds a non-zero exit status near either end of text. Several
// hosts print one and leave their error flag unset.
func reportsFailure(text string) bool {
	for _, end := range []string{text[:min(len(text), statusReach)], text[max(0, len(text)-statusReach):]} {
		lower := strings.ToLower(end)
		// The pattern is slow, so it is tried only where one of its words stands.
		mentionsStatus := strings.Contains(lower, "exit") ||
			strings.Contains(lower, "returncode") || strings.Contains(lower, "return_code")
		if mentionsStatus && failedStatus().MatchString(end) {
			return true
		}
	}
	return false
}

// keepLines marks the lines of v that no reference may cover.
func (v *view) keepLines(g guarded, failed bool) {
	heading := hostlines.HeadingLength(v.text)
	for i := range v.lines {
		l := &v.lines[i]
		// One past the end, so that a blank line inside a reminder counts.
		l.kept = len(g) > 0 && len(g.touching(span{int(l.start), int(l.end) + 1})) > 0
		l.kept = l.kept || int(l.start) < heading
		nearEnd := l.start < statusReach || len(v.text)-int(l.end) < statusReach
		if failed && nearEnd {
			l.kept = l.kept || reportsFailure(v.body(i, false))
		}
	}
	for i, left := len(v.lines)-1, failureTail; failed && i >= 0 && left > 0; i-- {
		v.lines[i].kept = true
		if line := v.body(i, false); strings.TrimSpace(line) != "" && !hostlines.IsTrailer(line) {
			left--
		}
	}
}

// occurrences yields the offset of each word in text, without overlap.
func occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(word) {
			next := strings.Index(text[at:], word)
			if next < 0 {
				return
			}
			at += next
			if !yield(at) {
				return
			}
		}
	}
}

// keepFewChanges keeps the changed lines of a small diff, which are what its reader came to see.
func (v *view) keepFewChanges() {
	changed := 0
	for _, l := range v.lines {
		if l.isChanged() {
			changed++
		}
	}
	for i := 0; i < len(v.lines) && changed > 0 && changed <= fewChanges; i++ {
		v.lines[i].kept = v.lines[i].kept || v.lines[i].isChanged()
	}
}

// keepLinesWith keeps the lines that hold one of these texts, unless many do.
func (v *view) keepLinesWith(texts []string) {
	const maxPlaces = 2
	for _, text := range texts {
		if text == "" || strings.Count(v.text, text) > maxPlaces {
			continue
		}
		for at := range occurrences(v.text, text) {
			v.lines[v.lineAt(at)].kept = true
		}
	}
}
