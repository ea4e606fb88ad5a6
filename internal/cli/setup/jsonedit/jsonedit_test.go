package jsonedit_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
)

func parse(t *testing.T, text string) *jsonedit.Doc {
	t.Helper()
	doc, err := jsonedit.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return doc
}

func expect(t *testing.T, doc *jsonedit.Doc, err error, want string) {
	t.Helper()
	if got := string(doc.Bytes()); err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

// Each file before and after Set(true, "p", "on").
var layouts = [][2]string{
	{"", "{\n  \"p\": {\n    \"on\": true\n  }\n}\n"},
	{"// mine", "// mine\n{\n  \"p\": {\n    \"on\": true\n  }\n}\n"},
	{"{}", "{\n  \"p\": {\n    \"on\": true\n  }\n}"},
	{`{"a":[1,2]}`, `{"a":[1,2], "p": {"on":true}}`},
	{"{ a: 'x', }", `{ a: 'x', "p": {"on":true}, }`},
	{"\ufeff{\r\n\ta: 1 // one\r\n}\r\n", "\ufeff{\r\n\ta: 1, // one\r\n\t\"p\": {\r\n\t\t\"on\": true\r\n\t}\r\n}\r\n"},
	{"{\n    // none yet\n}", "{\n    // none yet\n  \"p\": {\n    \"on\": true\n  }\n}"},
}

func TestSetFollowsTheLayoutAndDeleteUndoesIt(t *testing.T) {
	for _, layout := range layouts {
		doc := parse(t, layout[0])
		expect(t, doc, doc.Set(true, "p", "on"), layout[1])
		expect(t, doc, doc.Set(map[string]bool{"on": true}, "p"), layout[1])
		doc.Delete("p")
		expect(t, doc, nil, layout[0])
	}
}

func TestSetReplacesOnlyTheValue(t *testing.T) {
	doc := parse(t, "{a: /* x */ 0x10, b: 'same'}")
	expect(t, doc, doc.Set("same", "b"), "{a: /* x */ 0x10, b: 'same'}")
	expect(t, doc, doc.Set("<\"\n", "a"), `{a: /* x */ "<\"\n", b: 'same'}`)
}

func TestArrays(t *testing.T) {
	doc := parse(t, "{a: ['x', 'y', 'x']}")
	expect(t, doc, doc.Append("y", "a"), "{a: ['x', 'y', 'x']}")
	expect(t, doc, doc.Append("z", "a"), `{a: ['x', 'y', 'x', "z"]}`)
	doc.RemoveItem("x", "a")
	expect(t, doc, doc.Append(1, "b"), `{a: ['y', "z"], "b": [1]}`)
}

func TestDeleteKeepsCommentsAndNeighbours(t *testing.T) {
	for before, after := range map[string]string{
		"{\n  a: 1, // one\n  b: 2, c: 3\n}": "{\n  a: 1, // one\n  c: 3\n}",
		"{\n  a: 1,\n  b: 2 // two\n}":       "{\n  a: 1\n  // two\n}",
		"{a: 1, // one\n b: 2}":              "{a: 1 // one\n }",
		"{b: 1, a: 2, b: 3}":                 "{a: 2}",
	} {
		doc := parse(t, before)
		doc.Delete("b")
		expect(t, doc, nil, after)
	}
}

func TestGetReadsJSON5(t *testing.T) {
	got, _ := parse(t, "{$é: [+1, .5, 5., -0xF, 'it\\'s\\x41\\\n\\ud83d\\ude00', null]}").Get("$é")
	if want := []any{1.0, 0.5, 5.0, -15.0, "it'sA😀", nil}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"[]":              "line 1: expected an object",
		"{\na: 1\nb: 2}":  "line 3: expected ',' or '}'",
		"{\na: 'x\n}":     "line 2: a string is not closed",
		"{a: 1} /*":       "line 1: a comment is not closed",
		"{a: [1,":         "line 1: expected a value, but the file ends",
		"{}\n{}":          "line 2: expected the end of the file",
		"\xff\xfe{\x00}x": "UTF-16",
	} {
		if _, err := jsonedit.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): got %v, want %s", text, err, want)
		}
	}
	doc := parse(t, "{\na: 1}")
	got := fmt.Sprint(doc.Set(1, "a", "b"), "; ", doc.Append(1, "a"))
	if want := `line 2: "a" is not an object; line 2: "a" is not an array`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	expect(t, doc, nil, "{\na: 1}")
}

func FuzzEdit(f *testing.F) {
	for _, layout := range layouts {
		f.Add(layout[0])
	}
	f.Add("{\n  a: {\n  },\n  b: {}, c: { /* */ }\n  , d: {x: 1 // x\n}}")
	f.Fuzz(func(t *testing.T, text string) {
		var standard map[string]any
		isJSON := json.Unmarshal([]byte(text), &standard) == nil && standard != nil
		if _, err := jsonedit.Parse([]byte(text)); err != nil && !isJSON || strings.Contains(text, "added") || len(text) > 500 {
			return
		}
		whole, _ := parse(t, text).Get()
		if isJSON && !reflect.DeepEqual(whole, any(standard)) {
			t.Fatalf("read %v, but encoding/json reads %v", whole, standard)
		}
		checkUndo(t, text, "added")
		for key, value := range whole.(map[string]any) {
			if _, isObject := value.(map[string]any); isObject {
				checkUndo(t, text, key, "added")
			}
			doc := parse(t, text)
			doc.Delete(key)
			want, _ := parse(t, text).Get()
			delete(want.(map[string]any), key)
			if got, _ := doc.Get(); fmt.Sprint(got) != fmt.Sprint(want) || isJSON && !json.Valid(doc.Bytes()) {
				t.Fatalf("Delete(%q) gave %q", key, doc.Bytes())
			}
		}
	})
}

func checkUndo(t *testing.T, text string, path ...string) {
	t.Helper()
	doc := parse(t, text)
	err := doc.Set([]int{1}, path...)
	if _, found := doc.Get(path...); err != nil || !found || json.Valid([]byte(text)) && !json.Valid(doc.Bytes()) {
		t.Fatalf("Set(%q) gave %q, %v", path, doc.Bytes(), err)
	}
	doc.Delete(path...)
	expect(t, doc, nil, text)
}
