package lean

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/lazy"
)

// Each pattern is tried only on lines that hold one of a few words, since a
// regular expression is many times slower than that search.
var (
	exitStatus = lazy.Regexp(
		`(?i)(exit(ed)?[ _]?(with )?(code|status|value)?|return_?code)\W{1,6}\d|killed by signal`)

	errorHints = []string{
		"err", "fail", "fatal", "panic", "exception", "traceback", "critical", "not ok",
		"not found", "no such", "denied", "fault", "undefined", "cannot", "could not", "unable", "timed out",
		"abort", "killed", "refused", "assert", "✗", "✕", "✖", "×", "●", "❌",
	}
	// loggedError is an error as programs report it, and as source text seldom has it.
	loggedError = lazy.Regexp(`^\W{0,8}(?i:error|fatal|panic)(\[\w+\])?: |` +
		`: (?i:fatal |fatal: )?error\b[ :]|\b(ERROR|FATAL|FAIL|FAILED|CRITICAL)[\]: ]|` +
		`^[\w.]*(Error|Exception)(: |$)|^Traceback |^npm (ERR!|error)|level\W{1,4}(error|fatal)|Segmentation fault`)
	errorWord = lazy.Regexp(`(?i)\b(err|errors?|errno|fail(s|ed|ing|ures?)?|fatal|panic(ked)?|` +
		`exception|traceback|critical|not ok|not found|no such|` +
		`denied|fault|undefined|cannot|could not|unable to|timed out|aborted|killed|refused|assertion)\b|` +
		`(?-i:[a-z](Error|Exception)\b)|[✗✕✖×●❌]`)
	// diagnostic is a compiler's or a test's complaint, whatever its words.
	diagnostic = lazy.Regexp(
		`^\s*([A-Za-z]:)?[\pL\w./\\@+~\[\]-]+\.\w+(:\d+(:\d+)?|\(\d+,\d+\)): `)
	// warning is how the message of a diagnostic starts if it is no error.
	warning = lazy.Regexp(`^\W*(?i:\w*warning)( \w+|\[.*\])?[:\]]`)
	// failedMark is how a test runner starts the line of a test that failed.
	failedMark = lazy.Regexp(`^\s*(not ok\b|[✗✕✖×●❌])`)

	sectionWords = strings.Fields(`func type package class def async function export interface enum struct
		impl trait fn pub mod module namespace public private protected static
		CREATE diff @@ # ## ### #### ##### ###### ==> ===`)
	snapshotHeading = lazy.Regexp(`^(- |uid=\S+ )(heading|main|navigation|dialog|form|alert)\b`)
	// cFunction is the head of a function that starts with its type.
	cFunction = lazy.Regexp(`^[A-Za-z_][\w:<>*& ]* [*&]*[\w:]+\([^;]*$`)
)

func statesExit(line string) bool {
	line = withoutEscapes(line)
	return (strings.Contains(line, "xit") || strings.Contains(line, "XIT") || strings.Contains(line, "code") ||
		strings.Contains(line, "Code") || strings.Contains(line, "signal")) && exitStatus().MatchString(line)
}

// readAlarm reads loosely what a program printed, and strictly what may be source text.
func readAlarm(line string, loosely bool) alarm {
	if loosely && (strings.HasPrefix(line, "E  ") || isComplaint(line)) {
		return alarm{isError: true, isFailure: true}
	}
	lower := strings.ToLower(line)
	if !slices.ContainsFunc(errorHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return alarm{}
	}
	if loggedError().MatchString(line) || loosely && failedMark().MatchString(line) {
		return alarm{isError: true, isFailure: true}
	}
	return alarm{isError: loosely && errorWord().MatchString(line)}
}

// isComplaint reports whether a line is a diagnostic other than a warning.
func isComplaint(line string) bool {
	if !strings.Contains(line, ": ") {
		return false
	}
	place := diagnostic().FindString(line)
	return place != "" && !warning().MatchString(line[len(place):])
}

// startsSection reports whether a line is a heading or a declaration.
func startsSection(line string) bool {
	trimmed := strings.TrimLeft(line, " \t")
	word, _, found := strings.Cut(trimmed, " ")
	switch {
	case !found:
		return false
	case word == "-" || strings.HasPrefix(word, "uid="):
		return snapshotHeading().MatchString(trimmed)
	case word[0] == '#' && trimmed != line:
		return false // a comment
	}
	if slices.Contains(sectionWords, word) {
		return true
	}
	return trimmed == line && strings.Contains(line, "(") && cFunction().MatchString(line)
}
