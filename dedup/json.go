package dedup

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
)

const (
	// maxEscapeDepth covers a string in a document that is itself a string.
	maxEscapeDepth = 2
	// minStringBytes is the shortest JSON string worth reading as lines.
	minStringBytes = 80
)

// findSearchHits returns where text has the names of members that mark a search
// hit. A value that holds one cannot go as a whole, since its path and score must stay.
func findSearchHits(text string) guarded {
	var found guarded
	for _, ending := range []string{`"snippet"`, `score"`, `Score"`} {
		for at := range occurrences(text, ending) {
			end := at + len(ending)
			isName := strings.HasPrefix(strings.TrimLeft(text[end:], jsonx.Space), ":")
			afterEscape := text[at] == '"' && strings.HasSuffix(text[:at], `\`)
			if isName && !afterEscape {
				found = append(found, span{at, end})
			}
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	return found
}

// isSearchHit reports whether n itself has such a member, and not only a value within it.
func (t target) isSearchHit(n jsonx.Node) bool {
	own := len(t.searchHits.touching(span{n.Start, n.End}))
	for _, child := range n.Children {
		own -= len(t.searchHits.touching(span{child.Start, child.End}))
	}
	return n.Kind == '{' && own > 0
}

// canReplace reports whether a marker may stand for all of n.
func (t target) canReplace(n jsonx.Node) bool {
	// Values that were not read one by one are left alone.
	if n.Deep || n.Kind == jsonx.ShortItems {
		return false
	}
	whole := span{n.Start, n.End}
	return len(t.searchHits.touching(whole)) == 0 && len(t.guarded.touching(whole)) == 0
}

// embeddedJSON finds the JSON in one line of a text that is not JSON as a
// whole: a record of a JSON Lines log, or the long values of a document that
// was cut short or numbered.
func (v *view) embeddedJSON(i int) []jsonx.Node {
	start, end := int(v.lines[i].start), int(v.lines[i].end)
	if end-start < minStringBytes {
		return nil
	}
	if root, ok := jsonx.ParsePart(v.text, end-len(v.body(i, true)), end); ok && root.Kind != '"' {
		return []jsonx.Node{root}
	}
	var values []jsonx.Node
	text := v.text[start:end]
	for from, to := range jsonx.Literals(text) {
		if to-from < minStringBytes || !strings.HasSuffix(strings.TrimRight(text[:from], " "), `":`) {
			continue
		}
		if value, ok := jsonx.ParsePart(v.text, start+from, start+to); ok {
			values = append(values, value)
		}
	}
	return values
}

// isRecord reports whether embeddedJSON found that its line is one whole document.
func isRecord(values []jsonx.Node) bool { return len(values) == 1 && values[0].Kind != '"' }

// recordFinder returns isRecord for a line of v. It parses a line once, however often in a row it is asked about it.
func (v *view) recordFinder() func(line int) bool {
	last, answer := -1, false
	return func(line int) bool {
		if line != last {
			last, answer = line, isRecord(v.embeddedJSON(line))
		}
		return answer
	}
}
