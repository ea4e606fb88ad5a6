// Package marker has what a model sees in the place of text, and its way back to that
// text. It is the one place that writes and reads these forms:
//
//	[ibid ID: words]        a marker, for a fold, a gap that lean leaves or a retired result
//	[ibid redacted: rule]   a placeholder, for a secret
//	[ibid note: words]      a note, which replaces nothing
//
// Histories and stores hold them, and released plugins look for them, so a form that
// was once written must stay readable.
package marker

import (
	"iter"
	"strings"
)

const (
	// Tag begins every form.
	Tag = "[ibid"
	// Opening adds the space that follows it.
	Opening = Tag + " "

	// IDDigits is the least length of a marker's id.
	IDDigits = 12
	// SampleID stands for an id where a marker is priced before it has one.
	SampleID = "000000000000"
	// Cut is a marker that leads nowhere. It stands where a source was cut, so that
	// no match crosses that place.
	Cut = Opening + SampleID + ": cut]"
)

// Introduction is the sentence with which the first marker in a context says what markers are.
type Introduction string

// A marker has one of these introductions.
const (
	NoIntroduction   Introduction = ""
	FoldIntroduction Introduction = skipsRepeat + wayBack
	GapIntroduction  Introduction = intact + "is shortened" + wayBack

	intact      = ". The file or output is intact, only this view "
	skipsRepeat = intact + "skips the repeat"
	wayBack     = ". To get the text, pass the id to the " + ExpandTool + " tool or run: ibid expand "
)

// Format returns the marker with this id. Its words must be one line.
func Format(id, words string, introduction Introduction) string {
	if introduction != NoIntroduction {
		words += string(introduction) + id
	}
	return Opening + id + ": " + words + "]"
}

// LeadingID returns the id of the marker that text begins with, or "".
func LeadingID(text string) string {
	rest, found := strings.CutPrefix(text, Opening)
	if !found {
		return ""
	}
	id := leadingDigits(rest)
	if len(id) < IDDigits {
		return ""
	}
	return id
}

// All yields the offset and the id of everything in text that looks like a marker.
func All(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; ; at += len(Opening) {
			skipped := strings.Index(text[at:], Opening)
			if skipped < 0 {
				return
			}
			at += skipped
			if id := LeadingID(text[at:]); id != "" && !yield(at, id) {
				return
			}
		}
	}
}

// IDs returns the ids that [All] finds. They are copies, so they do not keep text alive.
func IDs(text string) []string {
	var ids []string
	for _, id := range All(text) {
		ids = append(ids, strings.Clone(id))
	}
	return ids
}

// Whole returns the id of the marker that line consists of, or "" if it is not one marker.
func Whole(line string) string {
	if !strings.HasSuffix(line, "]") || strings.Contains(line, "\n") || len(IDs(line)) != 1 {
		return ""
	}
	return LeadingID(line)
}

// Introduces reports whether text holds a marker with the [FoldIntroduction]. That of a
// gap does not count, since it does not tell the model that repeats are skipped.
func Introduces(text string) bool {
	for {
		_, rest, found := strings.Cut(text, skipsRepeat)
		if !found {
			return false
		}
		if beginsWayBack(rest) {
			return true
		}
		text = rest
	}
}

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end]
}
