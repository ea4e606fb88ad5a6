package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/config"
)

var file = func() (text string) {
	for i := range 100 {
		text += fmt.Sprintf("shelf %d holds %d crates of part %x for the northern depot\n", i, i*37%101, uint32(i)*2654435761)
	}
	return text
}()

func result(session, tool, text string) string {
	line, _ := json.Marshal(map[string]string{"session": session, "tool": tool, "text": text})
	return string(line) + "\n"
}

func outcomeOf(t *testing.T, events string, options Options) *outcome {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.jsonl")
	if err := os.WriteFile(path, []byte(events), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), []string{path}, options)
	if err != nil || r.Faults > 0 {
		t.Fatal(err, r)
	}
	return r.outcome
}

func TestInterleavedSessionsCountAsIfApart(t *testing.T) {
	a1, a2, b1, b2 := result("a", "read", file), result("a", "cat", file), result("b", "read", file), result("b", "cat", file)
	apart, mixed := outcomeOf(t, a1+a2+b1+b2, Options{Profile: "tidy"}), outcomeOf(t, a1+b1+a2+b2, Options{Profile: "tidy"})
	if apart.Tally != mixed.Tally || apart.Sessions != 2 || apart.References != 2 {
		t.Errorf("apart %+v, mixed %+v", apart.Tally, mixed.Tally)
	}
}

func TestTheReplyBeforeACompactionCounts(t *testing.T) {
	r := outcomeOf(t, result("a", "read", file)+result("a", "cat", file)+`{"session":"a","kind":"compaction"}`+"\n"+result("a", "head", file), Options{Profile: "tidy"})
	if r.References != 1 || r.Unconfirmed != 0 {
		t.Errorf("got %+v", r.Tally)
	}
}

func TestMethodsSideBySide(t *testing.T) {
	events := result("a", "read", file) + result("a", "cat", file) + result("a", "head", "another start\n"+file)
	r, saved := outcomeOf(t, events, Options{}), map[string]float64{}
	for _, method := range r.Comparison {
		saved[method.Name] = method.Figures.ToolOutput.Saved
		if method.TokensIn != r.TokensIn || method.Figures.Input.Without != r.Figures.Input.Without || method.Name == r.Profile && method.Totals != r.Totals {
			t.Errorf("%s has %+v, and the report %+v", method.Name, method.Totals, r.Totals)
		}
	}
	if len(saved) != len(config.Profiles())+2 || saved["nothing"] != 0 || math.Abs(saved["whole results"]-0.33) > 0.01 || saved["exact"] < 0.6 {
		t.Errorf("got %v", saved)
	}
	if one := outcomeOf(t, events, Options{Profile: "tidy"}); one.Audited != 3 || one.Totals != r.Totals {
		t.Errorf("one profile: %d replies, %+v", one.Audited, one.Totals)
	}
}

func TestOnlyALastLineMayBeCutShort(t *testing.T) {
	whole, cut := result("a", "read", file), `{"session":"a","text":"cu`
	for events, broken := range map[string]bool{whole + cut: false, whole + cut + "\n" + whole: true, whole + "{]\n": true} {
		if r := outcomeOf(t, events, Options{Profile: "tidy"}); r.Broken != broken || len(r.Skipped) != 1 || r.Incomplete != 1 {
			t.Errorf("%q: broken %t, skipped %v", events[len(whole):][:3], r.Broken, r.Skipped)
		}
	}
}

// transcript is a Claude Code session of two reads, whose provider counts factor
// tokens for each of size, on top of a system prompt.
func transcript(size, factor float64) string {
	var out strings.Builder
	text, _ := json.Marshal(file)
	for i := range 3 {
		content := fmt.Sprintf(`{"type":"tool_use","id":"t%d","name":"tool%[1]d","input":{}}`, i)
		if i == 2 {
			content = `{"type":"text","text":"done"}`
		}
		read, written := 10_000+max(i-1, 0)*int(size*factor), min(i, 1)*int(size*factor)
		fmt.Fprintf(&out, `{"type":"assistant","sessionId":"s","uuid":"a%d","parentUuid":"u%d","message":{"id":"m%[1]d","role":"assistant","model":"claude-test-4-5-20250101",`+
			`"content":[%[3]s],"usage":{"input_tokens":0,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":0}}}`+"\n", i, i-1, content, read, written)
		if i < 2 {
			fmt.Fprintf(&out, `{"type":"user","sessionId":"s","uuid":"u%d","parentUuid":"a%[1]d","message":{"role":"user",`+
				`"content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":%s}]}}`+"\n", i, text)
		}
	}
	return out.String()
}

func TestRecordedUsageIsTheBaseline(t *testing.T) {
	size := float64(outcomeOf(t, result("a", "read", file), Options{Profile: "tidy"}).TokensIn)
	r := outcomeOf(t, transcript(size, 2), Options{Profile: "tidy"})
	f, saved, tool := r.Figures, float64(r.TokensIn-r.TokensOut), float64(r.ToolTokens)
	if f.RecordedCalls != 3 || !r.BySession[0].RecordedUsage || f.Input.Without != 30_000+6*size || f.Input.Without-f.Input.With != saved-3*tool {
		t.Errorf("got %+v", f)
	}
	// The saving is in the last call's new text, and the tool's definition is sent once and read twice.
	if got, want := 1e6*(f.Cost.Without-f.Cost.With), 3.75*saved-3*tool-2*0.3*tool; math.Abs(got-want) > 1e-6 {
		t.Errorf("the cost fell by %v, want %v", got, want)
	}
	if drift := r.Tokenizers["claude-test-4-5"]; drift.Steps != 2 || drift.Median != 2 {
		t.Errorf("got %+v", r.Tokenizers)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, options := range map[string]Options{
		`Profile is "tiny"`:  {Profile: "tiny"},
		`Encoding is "utf8"`: {Encoding: "utf8"},
		"InputPrice is -1":   {InputPrice: new(-1.0)},
		"OutputPrice is NaN": {OutputPrice: new(math.NaN())},
	} {
		if _, err := Run(t.Context(), nil, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOptionsOverrideTheConfigAndProblemsAreWarnedOf(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"a.jsonl":     result("a", "read", file) + result("a", "cat", file),
		"config.toml": "colour = 1\nprofile = 'lean'\n[prices]\ninput = 7\noutput = 9\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var warnings, progress strings.Builder
	r, err := Run(t.Context(), []string{folder}, Options{
		ConfigFile: filepath.Join(folder, "config.toml"), Profile: "exact", OutputPrice: new(0.0), Warnings: &warnings,
		Progress: func(done, total int) { fmt.Fprintf(&progress, "%d/%d ", done, total) },
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := r.outcome; got.Profile != "exact" || got.Prices.Input != 7 || got.Prices.Output != 0 {
		t.Errorf("profile %s, prices %+v", got.Profile, got.Prices)
	}
	if r.Results != 2 || r.Skipped != 1 || r.Broken || progress.String() != "0/2 1/2 2/2 " {
		t.Errorf("got %+v after %s", r, &progress)
	}
	if got := warnings.String(); !strings.Contains(got, "colour") || !strings.Contains(got, "skipped") {
		t.Errorf("warnings: %s", got)
	}
	if err := r.WriteHTML(io.Discard); err == nil {
		t.Error("a page was written without Options.HTML")
	}
}
