package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/terminal"
)

// Headline is one of the three figures, in words.
type Headline struct {
	Share, Of, Amounts, Caveat string
	// Loss means that ibid cost more than it saved.
	Loss bool
}

// Headlines returns the three figures. With estimated set, they are what the
// observe profile would have saved.
func (r *Report) Headlines() (headlines []Headline, estimated bool) {
	totals, estimated := lead(r.Totals, r.Estimate)
	f := totals.Figures
	caveat := "upper bound"
	if f.RecordedCalls == f.Calls {
		caveat = "from recorded usage"
	}
	tokens := func(f Figure) string {
		return terminal.Number(int64(f.Without)) + " → " + terminal.Number(int64(f.With)) + " tokens"
	}
	return []Headline{
		{share(f.ToolOutput), "of tool output", tokens(f.ToolOutput), "net of ibid's own costs", f.ToolOutput.Saved < 0},
		{share(f.Input), "of all input tokens", tokens(f.Input), caveat, f.Input.Saved < 0},
		{share(f.Cost), "of cost with caching", money(f.Cost.Without) + " → " + money(f.Cost.With), caveat, f.Cost.Saved < 0},
	}, estimated
}

func share(f Figure) string { return fmt.Sprintf("%.1f%%", 100*f.Saved) }

func money(amount float64) string {
	if amount < 1 {
		return fmt.Sprintf("%.4f", amount)
	}
	return fmt.Sprintf("%.2f", amount)
}

func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return terminal.Number(n) + " " + many
}

func (r *Report) notes() []string {
	if r.Sessions == 0 {
		return []string{}
	}
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if r.Estimate != nil {
		note("The observe profile left repeats unfolded. With those folded, the estimate is %s of tool output, "+
			"if nothing is expanded or asked again. The net saving in fact was %s tokens.",
			share(r.Estimate.Figures.ToolOutput), terminal.Number(r.NetSaved))
	}
	note("Expansion rate: %.1f%% (%s of %s).", 100*r.ExpansionRate,
		counted(r.Expansions, "expansion", "expansions"), counted(r.Markers, "marker", "markers"))
	if r.Profile != "" {
		note("A replay shows what would have been sent, not how a model would have acted on it. It has no expansions.")
	} else {
		note("Changed replies not confirmed as delivered, and counted as saving nothing: %s.", terminal.Number(r.Unconfirmed))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Unreplaceable)) {
		count := r.Unreplaceable[name]
		note("In %s the host could not apply a saving to %s of %s tokens, so none is counted there.",
			name, counted(count.Results, "result", "results"), terminal.Number(count.TokensIn))
	}
	if len(r.Skipped) > 0 {
		note("Files, lines or sessions that were skipped: %s.", terminal.Number(len(r.Skipped)))
	}
	notes = append(notes, r.usageNote())
	note("Cost is at %v for input, %v to read the cache, %v to write it and %v for output, per million tokens.",
		r.Prices.Input, r.Prices.CacheRead, r.Prices.CacheWrite, r.Prices.Output)
	note("Tokens are counted in %s, which only estimates other vendors' counts.", r.Encoding)
	return notes
}

func (r *Report) usageNote() string {
	var recorded int64
	for _, session := range r.BySession {
		if session.RecordedUsage {
			recorded++
		}
	}
	var note strings.Builder
	fmt.Fprintf(&note, "The provider's usage is recorded for %s of %s.",
		terminal.Number(recorded), counted(r.Sessions, "session", "sessions"))
	if r.Figures.RecordedCalls == r.Figures.Calls {
		return note.String()
	}
	if _, estimated := lead(r.Totals, r.Estimate); r.Recorded != nil && !estimated {
		fmt.Fprintf(&note, " Where it is, the saving is %s of input tokens and %s of cost.",
			share(r.Recorded.Input), share(r.Recorded.Cost))
	}
	return note.String() + " Without it the system prompt and tool definitions are unseen, " +
		"so the shares of input and cost are upper bounds."
}
