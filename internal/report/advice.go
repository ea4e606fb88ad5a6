package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	maxAdvice = 3
	// leastWorth is the share of the bill below which a change is not worth a user's time.
	leastWorth = 0.01
	// A host's own system prompt and tools take about usualPrefix tokens. Twice that is the user's doing.
	usualPrefix   = 20_000
	unusualPrefix = 2 * usualPrefix
)

// Advice is a change that would have lowered the cost of these very sessions.
type Advice struct {
	// Kind is "profile", "retire", "cache_lifetime" or "fixed_prefix".
	Kind   string  `json:"kind"`
	Change string  `json:"change"`
	Worth  float64 `json:"worth"`
	// Share is Worth over the cost. Each change is weighed alone, so they do not add up.
	Share float64 `json:"share_of_cost"`
}

// habits are what the bills show about the settings behind them.
type habits struct {
	// toHour and toMinutes are the net worth of changing every cache write to that lifetime.
	toHour, toMinutes float64
	prefixes          map[string]prefixUse
}

// prefixUse is about the sessions of one project.
type prefixUse struct {
	// least is the smallest fixed prefix. A larger one may hold a long first prompt or a resumed history.
	least float64
	// costPerToken is what one token of it cost over all their calls.
	costPerToken float64
	sessions     int
	// cached is the most that a first call found in the cache, where another session had left it.
	cached float64
}

// shared is the size that sessions are known to have in common. One session's may be an attachment.
func (p prefixUse) shared() float64 {
	if p.sessions > 1 {
		return p.least
	}
	return min(p.least, p.cached)
}

func (p *prefixUse) add(other prefixUse) {
	p.least = min(cmp.Or(p.least, other.least), cmp.Or(other.least, p.least))
	p.costPerToken += other.costPerToken
	p.sessions += other.sessions
	p.cached = max(p.cached, other.cached)
}

func (h *habits) merge(other habits) {
	h.toHour += other.toHour
	h.toMinutes += other.toMinutes
	addAll(h.prefixes, other.prefixes)
}

func (h *habits) add(session *Session, c *timeline.Context, prices price.List) {
	keptAnHour := false
	for _, bill := range c.Bills {
		rates, _ := prices.Of(bill.Model, bill.Total(), bill.At)
		// Only Anthropic sells two lifetimes, and only times show what each would have kept.
		if strings.HasPrefix(price.Canonical(bill.Model), "claude-") && !bill.At.IsZero() {
			h.weighLifetimes(bill, rates, keptAnHour)
		}
		if bill.CacheWrite > 0 && !bill.Aside {
			keptAnHour = bill.HourShare > 0
		}
		if prefix := bill.Parts[timeline.Prefix]; prefix > 0 && c.Name == event.MainContext {
			costs, _ := divide(bill, rates)
			use := prefixUse{least: prefix, costPerToken: costs[timeline.Prefix] / prefix}
			if bill.Before.Total() == 0 {
				use.sessions, use.cached = 1, float64(bill.CacheRead)
			}
			addTo(h.prefixes, session.Project, use)
		}
	}
}

// weighLifetimes prices the bill again under the other lifetime. keptAnHour is that of the write before it.
func (h *habits) weighLifetimes(bill timeline.Bill, rates price.Rates, keptAnHour bool) {
	billed := bill.Tokens(bill.Prompt, 0)
	onlyHourKeeps := bill.Idle > shortCacheLife && bill.Idle <= time.Hour

	long := billed
	if onlyHourKeeps && !keptAnHour && causeOfMiss(bill) == afterPause {
		kept := min(bill.Missed, long.CacheWrite)
		long.CacheRead += kept
		long.CacheWrite -= kept
	}
	long.CacheWriteHour = long.CacheWrite
	h.toHour += rates.Cost(billed) - rates.Cost(long)

	short := billed
	short.CacheWriteHour = 0
	// A context's first call may read what another wrote, at any time in the last hour.
	if onlyHourKeeps && keptAnHour || bill.Before.Total() == 0 && bill.HourShare > 0 {
		short.CacheWrite += short.CacheRead
		short.CacheRead = 0
	}
	h.toMinutes += rates.Cost(billed) - rates.Cost(short)
}

// advise returns the changes that are worth most.
func (r *Report) advise() []Advice {
	advice := append(r.adviseProfiles(), r.adviseRetiring(),
		Advice{Kind: "cache_lifetime", Worth: r.habits.toHour,
			Change: "Keep the cache for an hour. In Claude Code, set ENABLE_PROMPT_CACHING_1H=1."},
		Advice{Kind: "cache_lifetime", Worth: r.habits.toMinutes,
			Change: "Keep the cache for only 5 minutes. In Claude Code, set FORCE_PROMPT_CACHING_5M=1."},
		r.advisePrefix())
	cost := r.Paid(r.spend())
	advice = slices.DeleteFunc(advice, func(a Advice) bool { return a.Worth <= 0 || a.Worth < leastWorth*cost })
	slices.SortStableFunc(advice, func(a, b Advice) int { return cmp.Compare(b.Worth, a.Worth) })
	advice = advice[:min(len(advice), maxAdvice)]
	for i := range advice {
		advice[i].Share = advice[i].Worth / cost
		if r.IsLeast(r.spend()) {
			advice[i].Change += " The share is an upper bound."
		}
	}
	return advice
}

// adviseProfiles names the best profile that loses nothing, and lean if it is worth clearly more.
func (r *Report) adviseProfiles() []Advice {
	worth := func(t Totals) float64 { return t.Figures.Cost.Without - t.Figures.Cost.With }
	// A holdout leaves repeats unfolded on purpose.
	if r.Profile == "" && r.Estimate != nil && r.Holdout == nil {
		const change = `Let ibid fold: set profile = "tidy", and end any pause with "ibid resume".`
		return []Advice{{Kind: "profile", Change: change, Worth: worth(*r.Estimate) - worth(r.Totals)}}
	}
	lossless, lean := Advice{Kind: "profile"}, Advice{Kind: "profile"}
	for _, m := range r.Comparison {
		switch profile := config.Profile(m.Name); {
		case profile == config.Lean:
			lean.Worth = worth(m.Totals)
			lean.Change = `Use ibid with profile = "lean". It leaves text out, so it may well save less.`
		case (profile == config.Exact || profile == config.Tidy) && worth(m.Totals) >= lossless.Worth:
			lossless.Worth = worth(m.Totals)
			lossless.Change = fmt.Sprintf(`Use ibid with profile = %q, which loses nothing. See "ibid install".`, profile)
		}
	}
	if lean.Worth-lossless.Worth < leastWorth*r.Figures.Cost.Without {
		return []Advice{lossless}
	}
	return []Advice{lossless, lean}
}

// adviseRetiring names retiring if it is worth clearly more than the same profile without.
func (r *Report) adviseRetiring() Advice {
	saved := map[string]float64{}
	for _, m := range r.Comparison {
		saved[m.Name] = m.Figures.Cost.Without - m.Figures.Cost.With
	}
	with := saved[r.Profile+WithRetiring]
	if with-saved[r.Profile] < leastWorth*r.Figures.Cost.Without {
		return Advice{}
	}
	return Advice{
		Kind: "retire", Worth: with,
		Change: `Use ibid with retire = true. It hides old results, so it may well save less.`,
	}
}

// advisePrefix is about the project whose fixed prefix costs most beyond the usual one.
func (r *Report) advisePrefix() Advice {
	best := Advice{Kind: "fixed_prefix"}
	for _, project := range slices.Sorted(maps.Keys(r.habits.prefixes)) {
		use := r.habits.prefixes[project]
		worth := (use.shared() - usualPrefix) * use.costPerToken
		if use.shared() < unusualPrefix || worth <= best.Worth {
			continue
		}
		where := "Sessions"
		if project != "" {
			where += " in " + shortProject(project)
		}
		best.Worth = worth
		best.Change = fmt.Sprintf("%s begin with %s tokens or more. Cut MCP tools and instruction files to reach %s.",
			where, terminal.Number(int64(use.shared())), terminal.Number(usualPrefix))
	}
	return best
}
