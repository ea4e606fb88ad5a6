package report

import (
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report/timeline"
)

// Tally counts some tool results, and the costs that are set against their saving.
type Tally struct {
	Sessions   int64 `json:"sessions"`
	Results    int64 `json:"results"`
	References int64 `json:"references"`
	// Markers counts the references and the places where text was left out.
	Markers int64 `json:"markers"`
	// TokensIn is what the model would have got without ibid, and TokensOut what
	// it got, markers included.
	TokensIn  int64 `json:"tokens_in"`
	TokensOut int64 `json:"tokens_out"`
	// Unconfirmed counts the changed replies that are not known to have arrived.
	// Each counts at its full size.
	Unconfirmed      int64 `json:"unconfirmed_replies"`
	Expansions       int64 `json:"expansions"`
	ExpansionTokens  int64 `json:"expansion_tokens"`
	AskedAgain       int64 `json:"asked_again"`
	AskedAgainTokens int64 `json:"asked_again_tokens"`
	RestoredTokens   int64 `json:"restored_tokens"`
	// ToolTokens is the expand tool's definition, once for each context.
	ToolTokens int64 `json:"expand_tool_tokens"`
	// NetSaved is TokensIn less every other count of tokens here.
	NetSaved int64 `json:"net_tokens_saved"`

	Retired Retired `json:"retired,omitzero"`
}

// Retired counts old results that gave way to markers. That saves no tool output, only its being sent again.
type Retired struct {
	Batches int64 `json:"batches"`
	Results int64 `json:"results"`
	// Tokens is how much smaller the batches made their contexts.
	Tokens int64 `json:"tokens"`
	// Fetches are among the expansions.
	Fetches int64 `json:"fetches"`
}

func (r *Retired) add(other Retired) {
	r.Batches += other.Batches
	r.Results += other.Results
	r.Tokens += other.Tokens
	r.Fetches += other.Fetches
}

func (t *Tally) add(other Tally) {
	t.Sessions += other.Sessions
	t.Results += other.Results
	t.References += other.References
	t.Markers += other.Markers
	t.TokensIn += other.TokensIn
	t.TokensOut += other.TokensOut
	t.Unconfirmed += other.Unconfirmed
	t.Expansions += other.Expansions
	t.ExpansionTokens += other.ExpansionTokens
	t.AskedAgain += other.AskedAgain
	t.AskedAgainTokens += other.AskedAgainTokens
	t.RestoredTokens += other.RestoredTokens
	t.ToolTokens += other.ToolTokens
	t.NetSaved += other.NetSaved
	t.Retired.add(other.Retired)
}

func tallyOfResult(entry *timeline.Entry) Tally {
	t := Tally{Results: 1, TokensIn: entry.In, TokensOut: entry.Out, NetSaved: entry.In - entry.Out}
	if entry.Credited {
		t.References, t.Markers = int64(len(entry.Reply.GetFolds())), int64(len(entry.MarkerIds))
	}
	if entry.Unconfirmed() {
		t.Unconfirmed = 1
	}
	return t
}

func tallyOfCharge(charge timeline.Charge) Tally {
	t := Tally{NetSaved: -charge.Tokens}
	switch charge.Kind {
	case timeline.Expansion:
		t.Expansions, t.ExpansionTokens = 1, charge.Tokens
	case timeline.Fetch:
		t.Expansions, t.ExpansionTokens, t.Retired.Fetches = 1, charge.Tokens, 1
	case timeline.ExpansionWrapping:
		t.ExpansionTokens = charge.Tokens
	case timeline.AskedAgain:
		t.AskedAgain, t.AskedAgainTokens = 1, charge.Tokens
	case timeline.Restored:
		t.RestoredTokens = charge.Tokens
	case timeline.ToolDefinition:
		t.ToolTokens = charge.Tokens
	}
	return t
}

// Figure is one amount without ibid and with it.
type Figure struct {
	Without float64 `json:"without"`
	With    float64 `json:"with"`
	// Saved is a fraction of Without. It is negative where ibid costs more than it saves.
	Saved float64 `json:"share_saved"`
}

func (f *Figure) add(without, with float64) {
	f.Without += without
	f.With += with
	if f.Without > 0 {
		f.Saved = (f.Without - f.With) / f.Without
	}
}

// Figures are the three measures of a saving.
type Figures struct {
	// ToolOutput counts each result once, and Input on every model call that held it.
	ToolOutput Figure `json:"tool_output"`
	Input      Figure `json:"input"`
	Cost       Figure `json:"cost"`
	// Peak adds up the largest prompt of each session's main thread.
	Peak  Figure `json:"context_peak"`
	Calls int64  `json:"model_calls"`
	// ExtraCalls were made only to fetch retired results. They are among Calls.
	ExtraCalls int64 `json:"extra_model_calls"`
	// RecordedCalls have the provider's usage. The others leave out the system
	// prompt and the host's tool definitions.
	RecordedCalls int64 `json:"recorded_model_calls"`
}

func (f *Figures) add(other Figures) {
	f.ToolOutput.add(other.ToolOutput.Without, other.ToolOutput.With)
	f.Input.add(other.Input.Without, other.Input.With)
	f.Cost.add(other.Cost.Without, other.Cost.With)
	f.Peak.add(other.Peak.Without, other.Peak.With)
	f.Calls += other.Calls
	f.ExtraCalls += other.ExtraCalls
	f.RecordedCalls += other.RecordedCalls
}

// Totals are a tally and its figures.
type Totals struct {
	Tally
	Figures Figures `json:"figures"`
	Billed  Billed  `json:"billed,omitzero"`
}

func (t *Totals) add(other Totals) {
	t.Tally.add(other.Tally)
	t.Figures.add(other.Figures)
	t.Billed.add(other.Billed)
}

func costOf(call timeline.Call, prices price.List) (cost Figure) {
	outputWithout := call.Output
	if call.Extra {
		outputWithout = max(call.Output-timeline.FetchOutput, 0)
	}
	cost.add(prices.Cost(call.Model, call.Tokens(call.Without, outputWithout), call.At),
		prices.Cost(call.Model, call.Tokens(call.With, call.Output), call.At))
	return cost
}

func totalsOfContext(c *timeline.Context, prices price.List) (t Totals) {
	for _, entry := range c.Entries {
		if timeline.IsResult(entry.Item) {
			t.Tally.add(tallyOfResult(entry))
		}
	}
	for _, charge := range c.Charges {
		t.Tally.add(tallyOfCharge(charge))
	}
	t.Figures.ToolOutput.add(float64(t.TokensIn), float64(t.TokensIn-t.NetSaved))
	for _, batch := range c.Batches {
		t.Markers += batch.Results
		t.Retired.add(Retired{Batches: 1, Results: batch.Results, Tokens: batch.Tokens})
	}
	var peakWithout, peakWith int64
	for _, call := range c.Calls {
		peakWithout, peakWith = max(peakWithout, call.Without.Total()), max(peakWith, call.With.Total())
		if call.Extra {
			t.Figures.ExtraCalls++
		}
		t.Figures.Input.add(float64(call.Without.Total()), float64(call.With.Total()))
		cost := costOf(call, prices)
		t.Figures.Cost.add(cost.Without, cost.With)
	}
	if c.Name == event.MainContext {
		t.Figures.Peak.add(float64(peakWithout), float64(peakWith))
	}
	for _, bill := range c.Bills {
		t.Billed.add(billedOf(bill, prices))
	}
	t.Figures.Calls = int64(len(c.Calls))
	if c.Recorded {
		t.Figures.RecordedCalls = t.Figures.Calls
	}
	return t
}

// TotalsOf adds up what lies in the window of one session.
func TotalsOf(session *timeline.Session, settings Settings) Totals {
	t := Totals{Tally: Tally{Sessions: 1}}
	for _, c := range session.Within(settings.Window).Contexts {
		t.add(totalsOfContext(c, settings.Prices))
	}
	return t
}
