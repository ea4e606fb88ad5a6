package price_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/llm/price"
)

var standard = price.List{
	Currency: price.Dollar,
	Fallback: price.Rates{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15},
}

func day(text string) time.Time {
	at, _ := time.Parse(time.DateOnly, text)
	return at
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"claude-opus-4-5-20251101":                   "claude-opus-4-5",
		"us.anthropic.claude-opus-4-5-20251101-v1:0": "claude-opus-4-5",
		"claude-sonnet-4@20250514":                   "claude-sonnet-4",
		"openrouter/anthropic/claude-opus-4.6":       "claude-opus-4-6",
		"claude-opus-4-6[1m]":                        "claude-opus-4-6",
		"GPT-5.4-2026-03-05":                         "gpt-5.4",
		"models/gemini-2.5-pro-preview-06-05":        "gemini-2.5-pro",
		"claude-opus-4-9":                            "claude-opus-4-9",
	} {
		if got := price.Canonical(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestRates(t *testing.T) {
	own := func(prefix string, changes price.Changes) price.List {
		list := standard
		list.Models = []price.Model{{Matches: func(m string) bool { return strings.HasPrefix(m, prefix) }, Changes: changes}}
		return list
	}
	flagged, euros := standard, standard
	flagged.Override.Input, euros.Currency = new(7.0), "EUR"
	for _, c := range []struct {
		name   string
		list   price.List
		model  string
		prompt int64
		at     time.Time
		want   [5]float64
		known  bool
	}{
		{"listed", standard, "claude-opus-4-5-20251101", 0, time.Time{}, [5]float64{5, 0.5, 6.25, 10, 25}, true},
		{"a later version is no match", standard, "claude-opus-4-9", 0, time.Time{}, [5]float64{3, 0.3, 3.75, 6, 15}, false},
		{"a snapshot with its own price", standard, "openai/gpt-4o-2024-05-13", 0, time.Time{}, [5]float64{5, 5, 5, 10, 15}, true},
		{"a long prompt", standard, "claude-opus-4-6", 200_001, day("2026-03-12"), [5]float64{10, 1, 12.5, 20, 37.5}, true},
		{"after that ended", standard, "claude-opus-4-6", 200_001, day("2026-03-13"), [5]float64{5, 0.5, 6.25, 10, 25}, true},
		{"no date", standard, "gemini-3.8-flash", 0, time.Time{}, [5]float64{0.75, 0.075, 0.75, 1.5, 3.75}, true},
		{"one price changed", own("claude", price.Changes{Output: new(1.0)}), "x/claude-haiku-4-5", 0, time.Time{}, [5]float64{1, 0.1, 1.25, 2, 1}, true},
		{"a model added", own("qwen", price.Changes{Input: new(0.5), Output: new(2.0)}), "qwen3", 0, time.Time{}, [5]float64{0.5, 0.5, 0.5, 1, 2}, true},
		{"a flag", flagged, "claude-haiku-4-5", 0, time.Time{}, [5]float64{7, 0.1, 1.25, 14, 5}, true},
		{"another currency", euros, "claude-haiku-4-5", 0, time.Time{}, [5]float64{3, 0.3, 3.75, 6, 15}, false},
	} {
		r, known := c.list.Of(c.model, c.prompt, c.at)
		if got := [5]float64{r.Input, r.CacheRead, r.CacheWrite, r.CacheWriteHour, r.Output}; got != c.want || known != c.known {
			t.Errorf("%s: got %v, %v, want %v, %v", c.name, got, known, c.want, c.known)
		}
	}
}

func TestCostOfOneCall(t *testing.T) {
	tokens := price.Tokens{Input: 1000, CacheRead: 100_000, CacheWrite: 30_000, CacheWriteHour: 10_000, Output: 2000}
	const want = 0.005 + 0.05 + 0.125 + 0.1 + 0.05
	if got := standard.Cost("claude-opus-4-5", tokens, time.Time{}); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFormat(t *testing.T) {
	for want, got := range map[string]string{
		"$1,204.50": price.Format(1204.5, "USD"), "-$0.0031": price.Format(-0.00312, "USD"),
		"$0.044": price.Format(0.0441, "USD"), "$0.00": price.Format(0, "USD"), "2.00 EUR": price.Format(1.999, "EUR"),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
