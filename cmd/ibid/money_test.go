package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/report"
)

const (
	opus  = "claude-opus-4-5-20251101" // $5 for input, $0.50 to read, $6.25 and $10 to write, $25 for output
	haiku = "claude-haiku-4-5"         // a fifth of that
)

// turn is one call in a Claude Code transcript, so long after the one before.
type turn struct {
	after             time.Duration
	model             string
	read, write, hour int
}

// transcript writes a session whose first call is at noon of a day. Each call has 100 tokens of output.
func transcript(t *testing.T, dir, id, project, day string, turns ...turn) {
	t.Helper()
	at, err := time.ParseInLocation(time.DateTime, day+" 12:00:00", time.Local)
	if err != nil {
		t.Fatal(err)
	}
	var lines []byte
	var parent any
	add := func(kind string, message map[string]any) {
		uuid := fmt.Sprint(id, "-", len(lines))
		message["role"] = kind
		line, _ := json.Marshal(map[string]any{
			"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": id, "isSidechain": false, "cwd": project,
			"version": "2.1.200", "timestamp": at.Format(time.RFC3339), "message": message,
		})
		lines, parent = append(append(lines, line...), '\n'), uuid
	}
	add("user", map[string]any{"content": "Go."})
	for i, call := range turns {
		at = at.Add(call.after)
		callID := fmt.Sprint("toolu_", id, i)
		add("assistant", map[string]any{
			"id": "msg_" + callID, "model": call.model,
			"content": []any{map[string]any{"type": "tool_use", "id": callID, "name": "Bash", "input": map[string]any{"command": "true"}}},
			"usage": map[string]any{
				"input_tokens": 0, "output_tokens": 100, "cache_read_input_tokens": call.read, "cache_creation_input_tokens": call.write + call.hour,
				"cache_creation": map[string]any{"ephemeral_5m_input_tokens": call.write, "ephemeral_1h_input_tokens": call.hour},
			},
		})
		add("user", map[string]any{"content": []any{map[string]any{"type": "tool_result", "tool_use_id": callID, "content": "ok"}}})
	}
	if err := os.WriteFile(filepath.Join(dir, id+".jsonl"), lines, 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantAmount(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-4 {
		t.Errorf("%s is %.6f, want %.6f", what, got, want)
	}
}

func TestBenchPricesAndGroupsEachCall(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	transcript(t, dir, "a", "/home/kim/shop", "2026-04-30", turn{0, opus, 0, 0, 10_000}, turn{24 * time.Hour, haiku, 0, 10_000, 0})
	transcript(t, dir, "b", "/home/kim/blog", "2026-05-02", turn{0, "acme-1", 0, 20_000, 0})
	const first, second, unknown = 0.1 + 0.0025, 0.0125 + 0.0005, 0.075 + 0.0015
	bench := func(flags ...string) report.Report {
		return decode[report.Report](t, s.ok("", append([]string{"bench", "--json", dir}, flags...)...))
	}

	all := bench()
	wantAmount(t, "the bill", all.Billed.Cost, first+second+unknown)
	wantAmount(t, "the cost without ibid", all.Figures.Cost.Without, first+second+unknown)
	wantAmount(t, "the median", all.Median.Cost, (first+second+unknown)/2)
	if !slices.Equal(all.UnknownModels, []string{"acme-1"}) || all.Currency != "USD" {
		t.Errorf("got %q in %s", all.UnknownModels, all.Currency)
	}
	for by, groups := range map[report.Grouping]map[string]float64{
		report.ByDay:     {"2026-04-30": first, "2026-05-01": second, "2026-05-02": unknown},
		report.ByMonth:   {"2026-04": first, "2026-05": second + unknown},
		report.ByProject: {"/home/kim/shop": first + second, "/home/kim/blog": unknown},
		report.ByModel:   {"claude-opus-4-5": first, haiku: second, "acme-1": unknown},
	} {
		for name, want := range groups {
			wantAmount(t, name, all.Spending[by][name].Billed.Cost, want)
		}
	}
	wantAll(t, s.ok("", "bench", dir), "Spent $0.19 on 40,300 tokens", "subscription", "kim/shop", "2026-04-30 to 2026-05-02", "No price is known for acme-1")
	wantAll(t, s.ok("", "bench", dir, "--by", "month"), "2026-04", "$0.10")
	wantAll(t, s.ok("", "bench", dir, "--csv"), "spending_month,2026-04,", ",10100,0.102500,")

	oneDay := bench("--since", "2026-05-01", "--until", "20260501")
	wantAmount(t, "one day of a longer session", oneDay.Billed.Cost, second)
	if oneDay.Sessions != 1 || oneDay.Results != 1 || oneDay.Comparison[0].Sessions != 1 {
		t.Errorf("one day has %d sessions and %d results", oneDay.Sessions, oneDay.Results)
	}
	wantAmount(t, "up to a month's end", bench("--until", "2026-04").Billed.Cost, first)
	wantAll(t, s.fails("bench", dir, "--since", "2026-06"), "in that time")
	wantAll(t, s.fails("bench", dir, "--since", "May"), "is no date")
	wantAll(t, s.fails("bench", dir, "--since", "2026-06", "--until", "2026-05"), "before --since")
	wantAll(t, s.fails("bench", example, "--since", "2026-06"), "records no times")

	flat := bench("--price-input=1", "--price-cache-read=0", "--price-cache-write=1", "--price-output=0")
	wantAmount(t, "at the flags' prices", flat.Billed.Cost, 0.02+0.01+0.02)
	if len(flat.UnknownModels) > 0 {
		t.Errorf("with every price given, %q is unknown", flat.UnknownModels)
	}
}

func TestTheBillsPartsAddUpAndMissesHaveTheirCause(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	transcript(t, dir, "a", "/p", "2026-05-01",
		turn{0, opus, 0, 10_000, 0}, turn{time.Minute, opus, 10_000, 2000, 0},
		turn{10 * time.Minute, opus, 0, 12_000, 0}, turn{time.Minute, opus, 0, 12_000, 0}, turn{time.Minute, haiku, 0, 12_000, 0})
	r := decode[report.Report](t, s.ok("", "bench", "--json", dir))
	var sum float64
	for _, part := range r.Bill.Parts {
		sum += part.Cost
	}
	const miss = 12_000 * (6.25 - 0.5) / 1e6
	wantAmount(t, "the parts' sum", sum, r.Billed.Cost)
	wantAmount(t, "output", r.Bill.Parts["output"].Cost, 4*0.0025+0.0005)
	wantAmount(t, "the prefix", r.Bill.Parts["fixed_prefix"].Cost, 10_000*(6.25+3*0.5+0.1)/1e6)
	wantAmount(t, "the pause", r.Bill.Misses["pause"].Cost, miss)
	wantAmount(t, "the miss with no cause", r.Bill.Misses["unknown"].Cost, miss)
	wantAmount(t, "the change of model", r.Bill.Misses["model_changed"].Cost, miss/5)
}

func TestAdviceFollowsFromTheLogs(t *testing.T) {
	const pause, brisk = 20 * time.Minute, time.Minute
	for _, c := range []struct {
		name, words string
		worth       float64
		turns       []turn
	}{
		{"a warm cache", "", 0, []turn{{0, opus, 0, 10_000, 0}, {brisk, opus, 10_000, 0, 0}}},
		{"pauses that no cache outlives", "", 0, []turn{{0, opus, 0, 10_000, 0}, {2 * time.Hour, opus, 0, 10_000, 0}}},
		{"misses with no pause", "", 0, []turn{{0, opus, 0, 10_000, 0}, {brisk, opus, 0, 10_000, 0}}},
		{"another vendor", "", 0, []turn{{0, "gpt-6-sol", 0, 10_000, 0}, {pause, "gpt-6-sol", 0, 10_000, 0}}},
		{"an hour that pays", "", 0, []turn{{0, opus, 0, 0, 10_000}, {pause, opus, 10_000, 0, 0}}},
		{"pauses", "for an hour", 0.0575 - 0.0375, []turn{{0, opus, 0, 10_000, 0}, {pause, opus, 0, 10_000, 0}}},
		{"an hour that is never used", "only 5 minutes", 0.0375, []turn{{0, opus, 0, 0, 10_000}, {brisk, opus, 10_000, 0, 0}}},
		{"an hour that an earlier session paid for", "", 0, []turn{{0, opus, 20_000, 0, 2000}, {brisk, opus, 22_000, 0, 0}}},
		{"one large first prompt", "", 0, []turn{{0, opus, 0, 90_000, 0}, {brisk, opus, 90_000, 0, 0}}},
		{"a large prefix", "kim/shop begin with 89,9", 70_000 * 1.0 / 1e6, []turn{{0, opus, 90_000, 0, 0}, {brisk, opus, 90_000, 0, 0}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			transcript(t, dir, "a", "/home/kim/shop", "2026-05-01", c.turns...)
			advice := decode[report.Report](t, newShell(t).ok("", "bench", "--json", dir)).Advice
			if c.words == "" && len(advice) == 0 {
				return
			}
			if len(advice) != 1 || c.words == "" || !strings.Contains(advice[0].Change, c.words) {
				t.Fatalf("got %+v", advice)
			}
			wantAmount(t, "its worth", advice[0].Worth, c.worth)
		})
	}
}

func TestTheSummaryFitsAScreen(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	for i := range 30 {
		unknown := fmt.Sprint(strings.Repeat("a-long-name-", 9), i)
		transcript(t, dir, fmt.Sprint("s", i), fmt.Sprint("/work/\x1b[2Jproject", i), fmt.Sprintf("2026-05-%02d", i+1),
			turn{0, opus, 0, 90_000, 0}, turn{time.Hour, opus, 0, 91_000, 0}, turn{time.Hour, opus, 0, 92_000, 0}, turn{0, opus, 0, 92_000, 0}, turn{0, unknown, 0, 9000, 0})
	}
	got := s.ok("", "bench", dir, example)
	lines := strings.Split(strings.TrimSuffix(got, "\n"), "\n")
	if len(lines) > 40 || !strings.HasPrefix(got, "Spent $") || !strings.Contains(lines[len(lines)-1]+lines[len(lines)-2], "  $") {
		t.Errorf("got %d lines:\n%s", len(lines), got)
	}
	wantAll(t, got, "Spending by project", `\u001b[2Jproject`, "in the 30 sessions with recorded usage", "%, where usage is recorded", "What would have lowered")
	if days := strings.Count(s.ok("", "bench", dir, "--by", "day"), "\n2026-05-"); days != 30 {
		t.Errorf("--by day lists %d days", days)
	}
}

func TestLiveReportsTakeAWindow(t *testing.T) {
	s := newShell(t)
	s.transform(`{"session":"s","tool":"Read","text":"x"}`+"\n", 1)
	wantAll(t, s.ok("", "report", "--since", "yesterday", "--by", "month"), "1 tool result", time.Now().Format("2006-"))
	wantAll(t, s.ok("", "report", "--until", "2d"), "Nothing was recorded in that time")
}

func TestMissingUsageMakesALeastAmount(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	const usage = `{"kind":"usage","input_tokens":1000,"output_tokens":10,"model":"claude-haiku-4-5"}` + "\n"
	events := usage
	for i := range 20 {
		events += fmt.Sprintf(`{"kind":"call","call_id":"c%d","tool":"Bash","args":{}}`+"\n"+`{"call_id":"c%[1]d","text":"ok"}`+"\n", i)
	}
	if err := os.WriteFile(filepath.Join(dir, "part.jsonl"), []byte(events), 0o600); err != nil {
		t.Fatal(err)
	}
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	wantAll(t, unwrapped(s.ok("", "bench", dir)), "About 19 calls had no usage")

	mixed := t.TempDir()
	transcript(t, mixed, "a", "", "2026-05-01", turn{0, haiku, 0, 1000, 0})
	got := unwrapped(s.ok("", "bench", mixed, example, "--by", "project"))
	wantAll(t, got, "Spent $0.0018", "With the other calls it is at least $0.046", "(unnamed) 1,100 ≥ $0.046")
}

func TestTransformPassesUsageToTheBudget(t *testing.T) {
	s := newShell(t)
	s.transform(`{"kind":"usage","input_tokens":100000,"model":"claude-haiku-4-5"}`+"\n"+`{"text":"x"}`+"\n", 1)
	wantAll(t, s.ok("", "budget"), "$0.10 for 100,000 billed tokens")
	s.env = append(s.env, "IBID_BUDGET_DAY_COST=$1")
	if got := s.run("", "budget"); got.exit != 1 || !strings.Contains(got.stderr, "a limit may be missing") {
		t.Errorf("with a mistyped limit: %+v", got)
	}
}
