package recording_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/replay/event"
)

// bills describes each call of a recording as input+read+written>output, and then what else is known.
func bills(t *testing.T, lines ...string) string {
	t.Helper()
	var calls []string
	for _, e := range wellFormed(t, open(t, write(t, t.TempDir(), "s", lines...)), func(err error) { t.Error(err) }) {
		u := e.Usage
		if e.Kind != event.Usage {
			continue
		}
		call := strings.TrimSpace(fmt.Sprintf("%d+%d+%d>%d %s", u.Input, u.CacheRead, u.CacheWrite, u.Output, u.Model))
		if u.CacheWriteHour > 0 {
			call += fmt.Sprint(" hour=", u.CacheWriteHour)
		}
		if u.Aside {
			call += " aside"
		}
		if u.CacheUnknown {
			call += " unknown"
		}
		calls = append(calls, call)
	}
	return strings.Join(calls, ", ")
}

func TestUsage(t *testing.T) {
	reply := func(usage string) string { return `{"role":"assistant","content":"ok","usage":{` + usage + `}}` }
	block := func(uuid, message, content string, output int) string {
		return row("assistant", uuid, "1", fmt.Sprintf(`"message":{"id":%q,"content":[%s],"usage":{"cache_read_input_tokens":9,"output_tokens":%d}}`, message, content, output))
	}
	strands := func(usage string) string {
		return `{"scope":"agent","schemaVersion":"1","data":{"messages":[{"role":"assistant","content":[{"text":"ok"}],"metadata":{"usage":{"inputTokens":100,"outputTokens":5,"cacheReadInputTokens":60,` + usage + `}}}]}}`
	}
	record := func(second int, id string, input int) string {
		return codex(second, "token_usage_record", fmt.Sprintf(`"response_id":%q,"usage":{"input_tokens":%d,"cached_input_tokens":0}`, id, input))
	}
	cline := func(cached int) string {
		return fmt.Sprintf(`{"role":"assistant","content":"ok","modelInfo":{"modelId":"claude"},"metrics":{"tokens":{"prompt":3,"completion":5,"cached":%d}}}`, cached)
	}
	const thought = `{"type":"thinking","thinking":"hm"}`
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"no cache field":   {[]string{reply(`"prompt_tokens":9,"prompt_tokens_details":null`)}, "9+0+0>0 unknown"},
		"an unused cache":  {[]string{reply(`"prompt_tokens":9,"prompt_tokens_details":{"cached_tokens":0}`)}, "9+0+0>0"},
		"writes of OpenAI": {[]string{reply(`"input_tokens":9,"input_tokens_details":{"cached_tokens":2,"cache_write_tokens":3}`)}, "4+2+3>0"},
		"writes of Codex":  {[]string{reply(`"input_tokens":9,"cached_input_tokens":2,"cache_write_input_tokens":3`)}, "4+2+3>0"},
		"writes for an hour": {
			[]string{reply(`"cache_creation_input_tokens":9,"cache_creation":{"ephemeral_1h_input_tokens":7}`)}, "0+0+9>0 hour=7",
		},
		"an advisor and a compaction": {
			[]string{reply(`"cache_read_input_tokens":30,"iterations":[{"type":"compaction","cache_read_input_tokens":90},{"type":"message","cache_read_input_tokens":10},` +
				`{"type":"advisor_message","model":"big","cache_read_input_tokens":50},{"type":"message","cache_read_input_tokens":20}]`)},
			"0+10+0>0, 0+20+0>0 aside, 0+90+0>0 aside, 0+50+0>0 big aside",
		},
		"only thinking": {
			[]string{start, block("2", "m", thought, 1), block("3", "m", thought, 40), block("4", "n", thought, 1), block("5", "n", `{"type":"text","text":"ok"}`, 7)},
			"0+9+0>40, 0+9+0>7",
		},
		"only thinking, in a list": {
			[]string{`{"role":"assistant","content":[` + thought + `],"usage":{"cache_read_input_tokens":8}}`, reply(`"cache_read_input_tokens":9`)},
			"0+8+0>0, 0+9+0>0",
		},
		"Strands on Anthropic": {[]string{strands(`"totalTokens":105,"cacheWriteInputTokens":0`)}, "100+60+0>5"},
		"Strands on Bedrock":   {[]string{strands(`"totalTokens":165`)}, "100+60+0>5"},
		"Strands on OpenAI":    {[]string{strands(`"totalTokens":105`)}, "40+60+0>5"},
		"a compaction of Codex": {
			[]string{
				codex(0, "turn_context", `"model":"m"`), codexStep(1, "A"), record(1, "a", 10), codexCount(2, 10),
				record(3, "c", 20), codexCount(3, 30), codex(4, "compacted", `"compaction_response_id":"c"`),
				record(5, "b", 5), record(6, "b", 5), codexStep(6, "B"), codexCount(7, 35),
			},
			"10+0+0>0 m, 20+0+0>0 m aside, 5+0+0>0 m",
		},
		"summaries of pi": {
			[]string{
				`{"type":"session","id":"s","version":3}`, `{"type":"model_change","modelId":"m"}`,
				`{"type":"compaction","summary":"so far","usage":{"input":1,"cacheWrite":9,"cacheWrite1h":4}}`,
				`{"type":"usage","model":"small","usage":{"cacheRead":7}}`,
			},
			"1+0+9>0 m hour=4 aside, 0+7+0>0 small aside",
		},
		"a summary of OpenCode": {
			[]string{`{"info":{"id":"s"},"messages":[{"info":{"role":"assistant","summary":true,"tokens":{"cache":{"read":9}}},"parts":[]}]}`},
			"0+9+0>0 aside",
		},
		"Cline": {[]string{cline(100), cline(130)}, "3+0+100>5 claude, 3+103+27>5 claude"},
	} {
		if got := bills(t, c.lines...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestTimesProjectsAndVersions(t *testing.T) {
	const at, millis = `"2026-03-01T10:00:00Z"`, "1772359200000"
	want := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for text, place := range map[string]string{
		with(`"timestamp":`+at+`,"cwd":"/shop","version":"2.1"`, start): "/shop 2.1",
		`{"type":"system","subtype":"init","session_id":"s","cwd":"/shop","claude_code_version":"2.1"}` +
			with(`"timestamp":`+at, streamed("s", "", "A")): "/shop 2.1",
		codex(0, "session_meta", `"id":"s","cwd":"/shop","cli_version":"0.1"`) +
			`{"timestamp":` + at + `,"type":"response_item","payload":{"role":"user","content":"go"}}`: "/shop 0.1",
		`{"type":"session","id":"s","cwd":"/shop"}{"type":"message","timestamp":` + at + `,"message":{"role":"user","content":"go"}}`:                                           "/shop ",
		`{"info":{"id":"s","directory":"/shop","version":"1.1"},"messages":[{"info":{"role":"user","time":{"created":` + millis + `}},"parts":[{"type":"text","text":"go"}]}]}`: "/shop 1.1",
		`{"id":"s","source":"cli","started_at":1,"cwd":"/shop","messages":[{"role":"user","content":"go","timestamp":1772359200.0}]}`:                                           "/shop ",
		`{"schema_version":"ATIF-v1","agent":{"version":"2.1"},"steps":[{"source":"user","message":"go","timestamp":` + at + `,"extra":{"cwd":"/shop"}}]}`:                      "/shop 2.1",
		`{"sessionId":"s","projectHash":"h"}{"id":"m","type":"user","content":"go","timestamp":` + at + `}`:                                                                     "/gemini ",
		`{"role":"user","content":"go","ts":` + millis + `}`:                                      " ",
		`{"role":"user","content":"go","timestamp":"` + want.Local().Format(time.DateTime) + `"}`: " ",
	} {
		folder := t.TempDir()
		write(t, folder, ".project_root", "/gemini\n")
		events := wellFormed(t, open(t, write(t, filepath.Join(folder, "chats"), "s", text)), func(err error) { t.Error(err) })
		if len(events) != 1 || !events[0].At.Equal(want) || events[0].Project+" "+events[0].Version != place {
			t.Errorf("%s: got %+v", text, events)
		}
	}
}
