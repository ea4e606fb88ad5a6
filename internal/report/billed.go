package report

import (
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Billed adds up what providers said of their requests: with ibid in a live report, and without it in a replay.
type Billed struct {
	Requests int64 `json:"requests"`
	// Input leaves out what was read from the cache or written to it.
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	Output     int64 `json:"output_tokens"`
	// CacheWriteHour is the part of CacheWrite that is kept for an hour.
	CacheWriteHour int64 `json:"cache_write_hour_tokens"`
	// Cost prices each request by its model.
	Cost float64 `json:"cost"`
	// CacheMisses counts the requests that paid again for much of the one before, for any cause.
	CacheMisses  int64 `json:"cache_misses"`
	MissedTokens int64 `json:"cache_missed_tokens"`
	// MissesAfterChange are those in which ibid changed what it had sent. It should be zero.
	MissesAfterChange int64 `json:"cache_misses_after_change"`
	// ThinkingErrors counts the requests whose thinking was refused or dropped. It should be zero.
	ThinkingErrors int64 `json:"thinking_binding_errors"`
}

// Tokens adds up all kinds.
func (b Billed) Tokens() int64 { return b.Input + b.CacheRead + b.CacheWrite + b.Output }

func (b *Billed) add(other Billed) {
	b.Requests += other.Requests
	b.Input += other.Input
	b.CacheRead += other.CacheRead
	b.CacheWrite += other.CacheWrite
	b.Output += other.Output
	b.CacheWriteHour += other.CacheWriteHour
	b.Cost += other.Cost
	b.CacheMisses += other.CacheMisses
	b.MissedTokens += other.MissedTokens
	b.MissesAfterChange += other.MissesAfterChange
	b.ThinkingErrors += other.ThinkingErrors
}

func billedOf(bill timeline.Bill, prices price.List) Billed {
	tokens := bill.Tokens(bill.Prompt, bill.Output)
	billed := Billed{
		Requests: 1, Input: bill.Input, CacheRead: bill.CacheRead, CacheWrite: bill.CacheWrite, Output: bill.Output,
		CacheWriteHour: tokens.CacheWriteHour, Cost: prices.Cost(bill.Model, tokens, bill.At), MissedTokens: bill.Missed,
	}
	if bill.Missed > 0 {
		billed.CacheMisses = 1
	}
	if bill.Missed > 0 && bill.ChangedHistory {
		billed.MissesAfterChange = 1
	}
	if bill.ThinkingVoided {
		billed.ThinkingErrors = 1
	}
	return billed
}

func (r *Report) billed() Section {
	s := newSection("Billed by the provider", "what", "requests", "tokens")
	b := r.Billed
	if b.Requests == 0 {
		return s
	}
	s.add("all", terminal.Number(b.Requests), terminal.Number(b.Tokens()))
	s.add("input, not cached", "", terminal.Number(b.Input))
	s.add("read from the cache", "", terminal.Number(b.CacheRead))
	s.add("written to the cache", "", terminal.Number(b.CacheWrite))
	s.add("· of that, for an hour", "", terminal.Number(b.CacheWriteHour))
	s.add("output", "", terminal.Number(b.Output))
	s.add("cache misses", terminal.Number(b.CacheMisses), terminal.Number(b.MissedTokens))
	if r.Profile != "" {
		return s
	}
	s.add("misses after a change by ibid", terminal.Number(b.MissesAfterChange), "")
	s.add("thinking refused or dropped", terminal.Number(b.ThinkingErrors), "")
	return s
}
