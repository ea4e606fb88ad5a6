package marker

import "strings"

// NoteOpening begins every note.
const NoteOpening = Opening + "note: "

// Note returns the note that says these words, on one line.
func Note(words string) string {
	return NoteOpening + strings.Join(strings.Fields(words), " ") + "]"
}
