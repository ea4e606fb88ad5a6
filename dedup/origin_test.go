package dedup_test

import (
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

func TestAReferenceGivesItsPlaceInTheSource(t *testing.T) {
	file, part := code(1, 60), code(20, 40)
	escaped := func(text string) string { return strings.Trim(quoted(text), `"`) }
	wanted := strings.TrimSuffix(join(part), "\n")
	for name, c := range map[string]struct{ source, result, want string }{
		"lines":        {join(file), join(part), wanted},
		"other number": {join(numbered("%d\t%s", 1, file)), join(numbered("%d\t%s", 7, part)), join(numbered("%d\t%s", 20, part))},
		"in a string":  {inJSON("é\t\n" + join(file)), join(part), escaped(wanted)},
		"in two":       {inJSON(inJSON(join(file))), inJSON(join(part)), escaped(escaped(wanted))},
		"values":       {items(1, 30), items(10, 20), strings.Trim(items(10, 20), "[]")},
	} {
		_, references := newReader(c.source).fold(t, c.result)
		if len(references) != 1 {
			t.Fatalf("%s: got %d references", name, len(references))
		}
		got := c.source[references[0].SourceStart:references[0].SourceEnd]
		if got != strings.TrimSuffix(c.want, "\n") {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestAReferenceGivesTheBlockAbove(t *testing.T) {
	blocks := []string{"a heading", join(code(1, 60)), join(code(20, 40))}
	var index dedup.Index
	references := index.Fold(blocks, newReader().options)
	if len(references) != 1 {
		t.Fatalf("got %d references", len(references))
	}
	r := references[0]
	if r.SourceBlock != 1 || blocks[1][r.SourceStart:r.SourceEnd] != blocks[2][r.Start:r.End] {
		t.Errorf("got %+v", r)
	}
}
