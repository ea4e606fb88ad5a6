package retire

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/text/marker"
)

// after is a request with a result of this size, other text, and then so many model calls.
func after(result, other int64, calls int) Request {
	texts := []Text{{Tokens: other}, {ByModel: true}, {Tokens: result, MayGo: true}}
	for range calls {
		texts = append(texts, Text{ByModel: true}, Text{ByModel: true}, Text{})
	}
	return Request{Texts: texts, BeginsTurn: true, CacheLife: anthropicLife, ReadPrice: 0.3, WritePrice: 3.75, Age: MinAge}
}

func TestWhenABatchGoes(t *testing.T) {
	with := func(r Request, change func(*Request)) Request { change(&r); return r }
	idle := func(d time.Duration) func(*Request) { return func(r *Request) { r.Idle, r.BeginsTurn = d, false } }
	for name, c := range map[string]struct {
		request Request
		want    Verdict
	}{
		// Writing 10,000 tokens again costs 34,500, and each call from the tenth on pays 9,000.
		"a call before it has paid":   {after(30_000, 10_000, 12), Wait},
		"once it has paid":            {after(30_000, 10_000, 13), Paid},
		"in a turn":                   {with(after(30_000, 10_000, 90), idle(0)), Wait},
		"too little to pay rent":      {after(20_000, 10, 900), Wait},
		"thinking is written too":     {with(after(30_000, 10_000, 13), func(r *Request) { r.Unseen = 1000 }), Wait},
		"dearer writes":               {with(after(30_000, 10_000, 13), func(r *Request) { r.WritePrice = 6 }), Wait},
		"no cache at all":             {with(after(30_000, 900_000, 10), func(r *Request) { r.ReadPrice = 3.75 }), Paid},
		"an expired cache":            {with(after(200, 90_000, 10), idle(7*time.Minute)), CacheExpired},
		"expired, and too young":      {with(after(90_000, 10, 9), idle(time.Hour)), Wait},
		"perhaps expired, for little": {with(after(200, 90_000, 10), idle(310*time.Second)), Wait},
		"perhaps expired, for much":   {with(after(18_000, 90_000, 10), idle(310*time.Second)), CacheExpired},
		"another model":               {with(after(200, 90_000, 10), func(r *Request) { r.OtherModel = true }), CacheExpired},
		"orphans take it all back": {with(after(30_000, 10, 50), func(r *Request) {
			r.Idle, r.Texts = time.Hour, append(r.Texts, Text{Tokens: 30, After: 31_000})
		}), Wait},
	} {
		if got := Decide(c.request); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestFetchesRaiseTheAge(t *testing.T) {
	for counts, want := range map[[2]int]int{{2, 2}: 10, {100, 19}: 10, {100, 20}: 20, {10, 4}: 40, {3, 30}: 80} {
		if got := AgeAfter(counts[0], counts[1]); got != want {
			t.Errorf("%v: got %d, want %d", counts, got, want)
		}
	}
}

func TestWhatIsKnownOfModels(t *testing.T) {
	for model, binds := range map[string]bool{
		"claude-opus-5-6": true, "us.anthropic.claude-haiku-5-5-v1:0": true, "claude-fable-5-1": true, "claude-opus-6": true,
		"": true, "our-gateway-default": true, "claude-fable-5": false, "claude-opus-5": false, "anthropic/claude-sonnet-4.5": false,
		"claude-sonnet-4-20250514": false, "claude-3-7-sonnet-latest": false, "gpt-6.1-sol": false, "o3": false, "deepseek-v4": false,
	} {
		if BindsThinking(model) != binds {
			t.Errorf("%q: want %v", model, binds)
		}
	}
	if CacheLife("claude-opus-5", false) != anthropicLife || CacheLife("claude-opus-5", true) != longLife ||
		CacheLife("gpt-5.4", false) != olderOpenAILife || CacheLife("gpt-5.6", false) != longLife || CacheLife("", false) != longLife {
		t.Error("a cache has the wrong life")
	}
}

func TestWhatStandsForAResult(t *testing.T) {
	var body string
	for i := range 30 {
		body += fmt.Sprintf("row %d of the long table has seven crates\n", i)
	}
	const words = `[ibid 1: retired cat a, %d lines, 300 tokens%s, from "row 0 of the long table has seven crates"]`
	for text, want := range map[string]string{
		body: fmt.Sprintf(words, 30, ""),
		"Chunk ID: 1\nProcess exited with code 2\nOutput:\n" + body + "a\n\nb\nc": fmt.Sprintf(words, 37, ", failed") +
			"\nProcess exited with code 2\na\nb\nc",
		"<untrusted_context>\n" + body + "</untrusted_context>":         "<untrusted_context>\n" + fmt.Sprintf(words, 32, "") + "\n</untrusted_context>",
		body + "<system-reminder>\nMind this.\n</system-reminder>":      fmt.Sprintf(words, 33, "") + "\n<system-reminder>\nMind this.\n</system-reminder>",
		"\x1b[31mred\u202e " + strings.Repeat("界", 100) + "\nmore text": `[ibid 1: retired cat a, 2 lines, 300 tokens, from "\u001b[31mred\u202e"]`,
		strings.Repeat("7f", 32) + "\nmore text":                        `[ibid 1: retired cat a, 2 lines, 300 tokens]`,
	} {
		if got := Retire(Result{Label: "cat a", Text: text, Tokens: 300}, "1", marker.NoIntroduction).Text; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func FuzzRetire(f *testing.F) {
	for _, seed := range []string{"", "a\nb", `{"a":"b\nc"}`, "<system-reminder>", "exit code 1\n\n", "     1\ta\n     2\tb", "\xff\r\n"} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, failed bool) {
		got := Retire(Result{Label: "cat a", Text: text, Failed: failed}, marker.SampleID, marker.RetiredIntroduction)
		if marker.Whole(got.Marker) != marker.SampleID || !marker.Retires(got.Marker) {
			t.Errorf("the marker is %q", got.Marker)
		}
		if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) && !json.Valid([]byte(got.Text)) {
			t.Errorf("JSON became %q", got.Text)
		}
	})
}
