package marker

import "strings"

const (
	retiredWords = "retired "
	// RetiredIntroduction is in the first marker of each batch.
	RetiredIntroduction Introduction = ". You have read this result. Old results are retired to save space" + wayBack
)

// FormatRetired returns the marker for a retired result. Its words must be one line.
func FormatRetired(id, words string, introduction Introduction) string {
	return Format(id, retiredWords+words, introduction)
}

// Retires reports whether text holds the marker of a retired result.
func Retires(text string) bool {
	for at, id := range All(text) {
		if strings.HasPrefix(text[at+len(Opening)+len(id):], ": "+retiredWords) {
			return true
		}
	}
	return false
}
