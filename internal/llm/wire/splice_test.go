package wire_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/wire"
)

func TestSpliceChangesOnlyWhatDiffers(t *testing.T) {
	const body = "\ufeff" + `{"t": 0.50, "messages":[ {"role":"tool","content":[{"type":"text","text":"\u0061"},
		{"type":"text","text":  "b" }]},{"role":"assistant","content":"c"},{"role":"tool","content":"\ud800"}]} `
	request := parse(t, chatPath, body)
	got := request.Splice([]llm.Rewrite{{Index: 0, Blocks: []string{"a", "<\"é\n"}}}, nil)
	if want := strings.Replace(body, `"b"`, `"<\"é\n"`, 1); string(got) != want {
		t.Errorf("got %s", got)
	}
	for _, rewrite := range []llm.Rewrite{
		{Index: 0}, {Index: 0, Blocks: []string{"a", "b"}}, {Index: 0, Blocks: []string{"too few"}},
		{Index: 1, Blocks: []string{"the model's"}}, {Index: 2, Blocks: []string{"fixed"}},
		{Index: 3, Blocks: []string{"x"}}, {Index: -1, Blocks: []string{"x"}},
	} {
		if got := request.Splice([]llm.Rewrite{rewrite}, nil); got != nil {
			t.Errorf("%+v gave %s", rewrite, got)
		}
	}
}

// outside returns the bytes between the strings that may change.
func outside(request *llm.Request) []byte {
	spans := slices.Concat(request.Strings...)
	slices.SortFunc(spans, func(a, b llm.Span) int { return b.Start - a.Start })
	rest := slices.Clone(request.Body)
	for _, span := range spans {
		rest = slices.Replace(rest, span.Start, span.End, 0)
	}
	return rest
}

func FuzzSplice(f *testing.F) {
	for _, fixture := range fixtures {
		f.Add(fixture.path, fixture.body, "\"}]\\\x00\u2028")
	}
	f.Fuzz(func(t *testing.T, path, body, text string) {
		request, err := wire.Parse(path, []byte(body))
		if err != nil || !utf8.ValidString(text) {
			return
		}
		want := slices.Clone(request.Messages)
		var rewrites []llm.Rewrite
		for i, message := range want {
			if !utf8.ValidString(message.Text() + message.CallID + message.Tool) {
				t.Fatalf("the API cannot carry %+v", message)
			}
			if message.MayChange() {
				want[i].Blocks = append([]string{text + message.Blocks[0] + "."}, message.Blocks[1:]...)
				rewrites = append(rewrites, llm.Rewrite{Index: i, Blocks: want[i].Blocks})
			}
		}
		if len(rewrites) == 0 {
			return
		}
		spliced := parse(t, path, string(request.Splice(rewrites, nil)))
		if !reflect.DeepEqual(spliced.Messages, want) {
			t.Errorf("got %+v, want %+v", spliced.Messages, want)
		}
		if !bytes.Equal(outside(spliced), outside(request)) || string(request.Body) != body {
			t.Errorf("other bytes changed: %s", spliced.Body)
		}
	})
}

// BenchmarkParse sets reading a request of 800 KB beside only validating it.
func BenchmarkParse(b *testing.B) {
	var turns []string
	for i := range 190 {
		result := strings.Repeat(`\tif crate.Label == \"fragile\" { shelve(crate, depot) }\n`, 70)
		turns = append(turns, fmt.Sprintf(`{"role":"assistant","content":[
			{"type":"tool_use","id":"c%d","name":"read","input":{"path":"depot.go"}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c%[1]d","content":"%s"}]}`, i, result))
	}
	body := []byte(`{"messages":[` + strings.Join(turns, ",") + `]}`)
	b.Run("validate", func(b *testing.B) {
		b.SetBytes(int64(len(body)))
		for b.Loop() {
			if !jsontext.Value(body).IsValid() {
				b.Fatal("not valid")
			}
		}
	})
	b.Run("parse", func(b *testing.B) {
		b.SetBytes(int64(len(body)))
		for b.Loop() {
			if _, err := wire.Parse(messagesPath, body); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func TestABatchTakesOutOnlyTheThinkingThatItVoids(t *testing.T) {
	const (
		think, hidden = `{"type":"thinking","signature":"s"}`, `{"type":"redacted_thinking"}`
		use           = `{"type":"tool_use","id":"a"}`
		result        = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"r"}]}`
		reasoning     = `{"type":"reasoning"}`
		call, output  = `{"type":"function_call"}`, `{"type":"function_call_output","output":"r"}`
		tool          = `{"role":"tool","content":"r"}`
	)
	turn := func(blocks string) string { return `{"role":"assistant","content":[` + blocks + `]},` + result + "," }
	kept := turn(think + "," + use)
	chatTurn := func(details string) string {
		return `{"role":"assistant","reasoning_details":` + details + `},` + tool + ","
	}
	for _, c := range []struct{ path, list, before, voided, want, after string }{
		{"/messages", "messages", kept, turn(think + " , " + hidden + ", " + use), turn("  " + use), kept + result},
		{"/messages", "messages", kept, turn(use + " , " + think), turn(use + " "), kept + result},
		{"/messages", "messages", kept, turn(think + "," + hidden), turn(`{"type":"text","text":"(no reply)"}`), kept + result},
		{"/chat/completions", "messages", chatTurn("[1]"), chatTurn("[2]"), chatTurn("[]"), chatTurn("[3]") + tool},
		{
			"/responses", "input", reasoning + "," + call + "," + output + ",", reasoning + "," + call + "," + reasoning + "," + output + ",",
			call + "," + output + ",", reasoning + "," + call + "," + output,
		},
	} {
		bodyWith := func(middle string) string { return `{"` + c.list + `":[` + c.before + middle + c.after + `]}` }
		batch := &llm.Batch{Last: 3, WithoutThinking: []llm.Stretch{{After: 1, Before: 3}}}
		if got := string(parse(t, c.path, bodyWith(c.voided)).Splice(nil, batch)); got != bodyWith(c.want) {
			t.Errorf("got\n%s\nwant\n%s", got, bodyWith(c.want))
		}
	}
}
