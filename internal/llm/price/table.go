package price

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// AsOf is the day on which the table was last checked. docs/reports.md says against what.
const AsOf = "2026-12-26"

// listing is a vendor's standard price for a million tokens, in dollars.
type listing struct {
	// models are separated by spaces.
	models string
	// from is the day on which it replaced the listing before it, if there is one.
	from                       string
	input, read, write, output float64
	long                       longPrompt
}

// longPrompt raises the prices of a whole call whose prompt is over so many tokens.
type longPrompt struct {
	over          int64
	input, output float64
}

var (
	over100k = longPrompt{100_000, 5, 5}
	over200k = longPrompt{200_000, 2, 1.5}
	over272k = longPrompt{272_000, 2, 1.5}
	anySize  = longPrompt{}
)

// Where a vendor charges nothing extra for writing its cache, write is the price of input.
var table = []listing{
	// models, from, input, read, write, output
	{"claude-3-haiku", "", 0.25, 0.03, 0.3, 1.25, anySize},
	{"claude-3-5-haiku", "", 0.8, 0.08, 1, 4, anySize},
	{"claude-haiku-4-5", "", 1, 0.1, 1.25, 5, anySize},
	{"claude-haiku-5-5", "", 0.1, 0.01, 0.125, 0.5, over100k},
	{"claude-3-5-sonnet claude-3-7-sonnet claude-sonnet-4 claude-sonnet-4-0", "", 3, 0.3, 3.75, 15, anySize},
	{"claude-sonnet-4-5 claude-sonnet-4-6", "", 3, 0.3, 3.75, 15, over200k},
	{"claude-sonnet-4-6", "2026-03-13", 3, 0.3, 3.75, 15, anySize},
	{"claude-sonnet-5", "", 2, 0.2, 2.5, 10, anySize},
	{"claude-sonnet-5-5", "", 2, 0.1, 2.5, 10, anySize},
	{"claude-3-opus claude-opus-4 claude-opus-4-0 claude-opus-4-1", "", 15, 1.5, 18.75, 75, anySize},
	{"claude-opus-4-5 claude-opus-4-7 claude-opus-4-8 claude-opus-5", "", 5, 0.5, 6.25, 25, anySize},
	{"claude-opus-4-6", "", 5, 0.5, 6.25, 25, over200k},
	{"claude-opus-4-6", "2026-03-13", 5, 0.5, 6.25, 25, anySize},
	{"claude-opus-5-5", "", 4, 0.2, 5, 20, anySize},
	{"claude-fable-5 claude-mythos-5", "", 10, 1, 12.5, 50, anySize},
	{"claude-fable-5-1 claude-mythos-5-1", "", 10, 0.25, 12.5, 50, anySize},
	{"claude-fable-5-2 claude-mythos-5-2", "", 8, 0.2, 10, 40, anySize},

	{"gpt-4o", "", 2.5, 1.25, 2.5, 10, anySize},
	{"gpt-4o-2024-05-13", "", 5, 5, 5, 15, anySize},
	{"gpt-4o-mini", "", 0.15, 0.075, 0.15, 0.6, anySize},
	{"gpt-4.1 o3", "", 2, 0.5, 2, 8, anySize},
	{"gpt-4.1-mini", "", 0.4, 0.1, 0.4, 1.6, anySize},
	{"gpt-4.1-nano", "", 0.1, 0.025, 0.1, 0.4, anySize},
	{"o3-mini", "", 1.1, 0.55, 1.1, 4.4, anySize},
	{"o4-mini", "", 1.1, 0.275, 1.1, 4.4, anySize},
	{"codex-mini", "", 1.5, 0.375, 1.5, 6, anySize},
	{"gpt-5 gpt-5-codex gpt-5.1 gpt-5.1-codex gpt-5.1-codex-max", "", 1.25, 0.125, 1.25, 10, anySize},
	{"gpt-5-mini gpt-5.1-codex-mini", "", 0.25, 0.025, 0.25, 2, anySize},
	{"gpt-5-nano", "", 0.05, 0.005, 0.05, 0.4, anySize},
	{"gpt-5.2 gpt-5.2-codex gpt-5.3 gpt-5.3-codex", "", 1.75, 0.175, 1.75, 14, anySize},
	{"gpt-5.4", "", 2.5, 0.25, 2.5, 15, over272k},
	{"gpt-5.4-mini", "", 0.75, 0.075, 0.75, 4.5, anySize},
	{"gpt-5.4-nano", "", 0.2, 0.02, 0.2, 1.25, anySize},
	{"gpt-5.5", "", 5, 0.5, 5, 30, over272k},
	{"gpt-5.6-luna", "", 1, 0.1, 1.25, 6, over272k},
	{"gpt-5.6-luna", "2026-07-30", 0.2, 0.02, 0.25, 1.2, over272k},
	{"gpt-5.6-terra", "", 2.5, 0.25, 3.125, 15, over272k},
	{"gpt-5.6-terra", "2026-07-30", 2, 0.2, 2.5, 12, over272k},
	{"gpt-5.6 gpt-5.6-sol", "", 5, 0.5, 6.25, 30, over272k},
	{"gpt-5.6 gpt-5.6-sol", "2026-08-21", 4, 0.4, 5, 20, over272k},
	{"gpt-5.6 gpt-5.6-sol", "2026-12-01", 5, 0.5, 6.25, 30, over272k},
	{"gpt-6-luna", "", 0.1, 0.01, 0.125, 0.5, over272k},
	{"gpt-6.1-terra", "", 1, 0.05, 1.25, 5, over272k},
	{"gpt-6-sol", "", 2, 0.2, 2.5, 10, over272k},
	{"gpt-6.1-sol gpt-6.2-sol", "", 2, 0.1, 2.5, 10, over272k},
	{"gpt-6-astra", "", 10, 1, 12.5, 50, over272k},
	{"gpt-6.2-astra gpt-6.3-astra", "", 8, 0.4, 10, 40, over272k},

	{"gemini-2.0-flash", "", 0.1, 0.025, 0.1, 0.4, anySize},
	{"gemini-2.5-flash-lite", "", 0.1, 0.01, 0.1, 0.4, anySize},
	{"gemini-3.1-flash-lite", "", 0.25, 0.025, 0.25, 1.5, anySize},
	{"gemini-2.5-flash gemini-3.5-flash-lite", "", 0.3, 0.03, 0.3, 2.5, anySize},
	{"gemini-3-flash", "", 0.5, 0.05, 0.5, 3, anySize},
	{"gemini-3.5-flash", "", 1.5, 0.15, 1.5, 9, anySize},
	{"gemini-3.6-flash gemini-3.7-flash gemini-3.8-flash", "", 0.75, 0.075, 0.75, 3.75, anySize},
	{"gemini-3.6-flash gemini-3.7-flash gemini-3.8-flash", "2027-01-01", 1.5, 0.15, 1.5, 7.5, anySize},
	{"gemini-2.5-pro", "", 1.25, 0.125, 1.25, 10, over200k},
	{"gemini-3-pro gemini-3.1-pro", "", 2, 0.2, 2, 12, over200k},
	{"gemini-4-hydrogen", "", 1.5, 0.075, 1.5, 7.5, anySize},
	{"gemini-4-neon", "", 3, 0.15, 3, 15, anySize},
	{"gemini-4-argon gemini-4-carbon", "", 2, 0.1, 2, 10, anySize},
	{"gemini-4-argon gemini-4-carbon", "2026-12-01", 4, 0.2, 4, 20, anySize},
}

// listings has each model's, oldest first.
var listings = sync.OnceValue(func() map[string][]listing {
	byModel := map[string][]listing{}
	for _, l := range table {
		for model := range strings.FieldsSeq(l.models) {
			byModel[model] = append(byModel[model], l)
		}
	}
	return byModel
})

func published(model string, prompt int64, at time.Time) (Rates, bool) {
	day := AsOf
	if !at.IsZero() {
		day = at.UTC().Format(time.DateOnly)
	}
	for _, l := range slices.Backward(listings()[model]) {
		if l.from <= day {
			return l.rates(prompt), true
		}
	}
	return Rates{}, false
}

func (l listing) rates(prompt int64) Rates {
	in, out := 1.0, 1.0
	if l.long.over > 0 && prompt > l.long.over {
		in, out = l.long.input, l.long.output
	}
	return Rates{
		Input: in * l.input, CacheRead: in * l.read, Output: out * l.output,
		CacheWrite: in * l.write, CacheWriteHour: in * hourWriteFactor * l.input,
	}
}

// listedAs prefers a snapshot's own listing to that of its model.
func listedAs(model string) string {
	if snapshot := strings.ToLower(path.Base(model)); listings()[snapshot] != nil {
		return snapshot
	}
	return Canonical(model)
}
