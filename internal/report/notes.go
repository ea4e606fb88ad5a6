package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/terminal"
)

func share(f Figure) string { return percent(f.Saved) }

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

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
	if r.Retired.Batches > 0 {
		notes = append(notes, r.retiredNote())
	}
	if r.Profile != "" {
		note("A replay shows what would have been sent, not how a model would have acted on it. " +
			"It expands only a retired result, where the recorded model edits or quotes one of its lines.")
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
	notes = append(notes, r.usageNote(), r.pricesNote())
	if len(r.UnknownModels) > 0 {
		notes = append(notes, r.unknownModelsNote())
	}
	note("Tokens are counted in %s, which only estimates other vendors' counts.", r.Encoding)
	return notes
}

func (r *Report) retiredNote() string {
	return fmt.Sprintf("Retired: %s in %s. Fetching %s again took %s, which the figures include.",
		counted(r.Retired.Results, "result", "results"), counted(r.Retired.Batches, "batch", "batches"),
		terminal.Number(r.Retired.Fetches), counted(r.Figures.ExtraCalls, "extra model call", "extra model calls"))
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

func (r *Report) pricesNote() string {
	p := r.Prices
	rates := fmt.Sprintf("%v for input, %v to read the cache, %v to write it and %v for output, in %s per million tokens.",
		p.Input, p.CacheRead, p.CacheWrite, p.Output, r.Currency)
	if r.PricesAsOf == "" {
		return "Cost is at " + rates
	}
	return "Each call is priced by its model, from the config or a table of " + r.PricesAsOf +
		". Other calls cost " + rates
}

func (r *Report) unknownModelsNote() string {
	const named, nameWidth = 3, 40
	var names []string
	for _, name := range r.UnknownModels[:min(len(r.UnknownModels), named)] {
		names = append(names, fmt.Sprintf("%.*s", nameWidth, name))
	}
	if more := len(r.UnknownModels) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return "No price is known for " + strings.Join(names, ", ") + ", so [prices] was used: add a [[model]] to the config."
}
