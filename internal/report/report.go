// Package report adds up the timelines of sessions, live or replayed, and writes
// the outcome as a table, as CSV or as one line.
package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/report/holdout"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/tokens"
)

// topResults is how many of the largest and most repeated results are listed.
const topResults = 10

// Report is the document that --json writes.
type Report struct {
	// Profile is set in a replay, which has one throughout.
	Profile string `json:"profile,omitempty"`
	// Retire means that the replay retired old results.
	Retire   bool   `json:"retire,omitempty"`
	Encoding string `json:"encoding"`
	// Currency is that of every cost and price.
	Currency string `json:"currency"`
	// Prices are those of a model that is not known, such as UnknownModels.
	Prices        Prices   `json:"prices"`
	UnknownModels []string `json:"unknown_models"`
	// PricesAsOf is the day of the built-in table, if that was in force.
	PricesAsOf string `json:"prices_as_of,omitempty"`
	timeline.Window
	Contexts int64 `json:"contexts"`
	Totals
	// UnbilledCalls estimates those with no usage, in recorded contexts that have it for other calls.
	UnbilledCalls int64 `json:"model_calls_without_usage,omitempty"`
	// ExpansionRate is expansions for each marker. A high one means that folding hurts.
	ExpansionRate float64 `json:"expansion_rate"`
	// Recorded covers only the contexts that have the provider's usage.
	Recorded *Figures `json:"figures_with_recorded_usage,omitempty"`
	// Estimate is what would have been saved had nothing run under observe.
	Estimate *Totals `json:"estimate,omitempty"`
	// Comparison sets the methods of a replay side by side.
	Comparison []Method `json:"comparison,omitempty"`
	// Today is the day's budget. A replay has none.
	Today *Limit `json:"today,omitempty"`
	// DayCostLimit is the config's limit on a day's cost, if it has one.
	DayCostLimit float64 `json:"day_cost_limit,omitempty"`
	// Budgets is set in a live report.
	Budgets *Budgets `json:"budgets,omitempty"`

	// Holdout compares the sessions that ibid acted on with those that it only observed.
	Holdout *holdout.Outcome `json:"holdout,omitempty"`

	Median   *Median   `json:"median_session,omitempty"`
	Bill     Breakdown `json:"bill"`
	Spending Spending  `json:"spending"`
	Advice   []Advice  `json:"advice"`

	BySession []*Session        `json:"by_session"`
	ByFormat  map[string]Totals `json:"by_format,omitempty"`
	// ByTool and ByDay count no sessions.
	ByTool  map[string]Tally `json:"by_tool"`
	ByDay   map[string]Tally `json:"by_day,omitempty"`
	ByStage map[string]Count `json:"by_stage"`
	// Passed counts the results that have no reference, by the reason.
	Passed map[string]Count `json:"passed_through"`
	// Unreplaceable counts, by format or host, the results that it lets no plugin replace.
	Unreplaceable map[string]Count `json:"cannot_replace"`
	Largest       []Result         `json:"largest"`
	Repeated      []Result         `json:"most_repeated"`
	// Tokenizers compares each model family's own counts with ours.
	Tokenizers map[string]Drift `json:"tokenizer_drift,omitempty"`
	// Skipped lists what is not counted.
	Skipped []Problem `json:"skipped"`
	// Notes say how to read the figures.
	Notes []string `json:"notes"`

	observed bool
	estimate Totals
	recorded Figures
	drifts   map[string][]float64
	habits   habits

	unknownModels map[string]bool
}

// Prices are for a million tokens.
type Prices struct {
	Input      float64 `json:"input"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	Output     float64 `json:"output"`
}

// Session is one conversation.
type Session struct {
	ID   string `json:"session"`
	Host string `json:"host,omitempty"`
	// Project is the folder that the host worked in, and Version the host's.
	Project string    `json:"project,omitempty"`
	Version string    `json:"host_version,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// File and Format are set in a replay, and Last and Spent otherwise.
	File   string    `json:"file,omitempty"`
	Format string    `json:"format,omitempty"`
	Last   time.Time `json:"last_active,omitzero"`
	Spent  *Limit    `json:"spent,omitempty"`
	Totals
	// RecordedUsage means that the provider's usage was there for some of its calls.
	RecordedUsage bool      `json:"recorded_usage"`
	Estimate      *Totals   `json:"estimate,omitempty"`
	Contexts      []Context `json:"contexts"`
	// HeldOut means that a holdout has ibid only observe it.
	HeldOut bool `json:"held_out,omitempty"`

	trial *trial
}

// Shown returns the totals that a person is shown first.
func (s *Session) Shown() (totals Totals, estimated bool) { return lead(s.Totals, s.Estimate) }

// lead prefers an estimate only where ibid changed nothing.
func lead(actual Totals, estimate *Totals) (totals Totals, estimated bool) {
	if estimate != nil && actual.TokensOut >= actual.TokensIn {
		return *estimate, true
	}
	return actual, false
}

// Context is one reader of a session.
type Context struct {
	Name string `json:"context"`
	Totals
	Fill *Limit `json:"fill,omitempty"`
}

// Count is some results and their tokens before and after.
type Count struct {
	Results   int64 `json:"results"`
	TokensIn  int64 `json:"tokens_in"`
	TokensOut int64 `json:"tokens_out"`
}

func (c *Count) add(other Count) {
	c.Results, c.TokensIn, c.TokensOut = c.Results+other.Results, c.TokensIn+other.TokensIn, c.TokensOut+other.TokensOut
}

// Result is the output of one call, or of the same call made several times.
type Result struct {
	Session string `json:"session"`
	Context string `json:"context"`
	Label   string `json:"call"`
	Count
}

// Problem is something wrong in one file or session.
type Problem struct {
	File    string `json:"file,omitempty"`
	Session string `json:"session,omitempty"`
	Cause   string `json:"cause"`
}

// Settings are what a report depends on.
type Settings struct {
	Encoding string
	Prices   price.List
	Window   timeline.Window
	Budget   config.Budget
	// ToolTokens is the size of the expand tool's definition.
	ToolTokens int64
}

// SettingsOf takes them from a config.
func SettingsOf(c *config.Config) (Settings, error) {
	counter, err := tokens.Load(string(c.Encoding))
	if err != nil {
		return Settings{}, err
	}
	return Settings{
		Encoding: counter.Name(), Budget: c.Budget, ToolTokens: int64(counter.Count(marker.Definition)),
		Prices: c.PriceList(),
	}, nil
}

// New returns a report of nothing.
func New(settings Settings) *Report {
	fallback, _ := settings.Prices.Of("", 0, time.Time{})
	r := &Report{
		Encoding: settings.Encoding, Currency: settings.Prices.Currency, Window: settings.Window,
		Prices: Prices{fallback.Input, fallback.CacheRead, fallback.CacheWrite, fallback.Output},
		Bill:   newBreakdown(), Spending: newSpending(),
		habits: habits{prefixes: map[string]prefixUse{}}, unknownModels: map[string]bool{},
		BySession: []*Session{}, Largest: []Result{}, Repeated: []Result{}, Skipped: []Problem{},
		ByFormat: map[string]Totals{}, ByTool: map[string]Tally{}, ByDay: map[string]Tally{}, ByStage: map[string]Count{},
		Passed: map[string]Count{}, Unreplaceable: map[string]Count{}, drifts: map[string][]float64{},
	}
	if r.Currency == price.Dollar && !settings.Prices.IsFlat() {
		r.PricesAsOf = price.AsOf
	}
	return r
}

// Merge adds the sessions of another report.
func (r *Report) Merge(part *Report) {
	r.Contexts += part.Contexts
	r.UnbilledCalls += part.UnbilledCalls
	r.add(part.Totals)
	r.estimate.add(part.estimate)
	r.recorded.add(part.recorded)
	r.observed = r.observed || part.observed
	r.BySession, r.Skipped = append(r.BySession, part.BySession...), append(r.Skipped, part.Skipped...)
	r.Bill.merge(part.Bill)
	r.Spending.merge(part.Spending)
	r.habits.merge(part.habits)
	maps.Copy(r.unknownModels, part.unknownModels)
	addAll(r.ByFormat, part.ByFormat)
	addAll(r.ByTool, part.ByTool)
	addAll(r.ByDay, part.ByDay)
	addAll(r.ByStage, part.ByStage)
	addAll(r.Passed, part.Passed)
	addAll(r.Unreplaceable, part.Unreplaceable)
	r.Largest = top(append(r.Largest, part.Largest...), size)
	r.Repeated = top(append(r.Repeated, part.Repeated...), sizeOfRepeats)
	for family, ratios := range part.drifts {
		r.drifts[family] = append(r.drifts[family], ratios...)
	}
}

// Finish completes a report once every session is in.
func (r *Report) Finish() {
	if r.Markers > 0 {
		r.ExpansionRate = float64(r.Expansions) / float64(r.Markers)
	}
	if r.observed {
		r.Estimate = &r.estimate
	}
	if r.recorded.Calls > 0 {
		r.Recorded = &r.recorded
	}
	slices.SortFunc(r.BySession, func(a, b *Session) int {
		return cmp.Or(
			b.Last.Compare(a.Last),
			cmp.Compare(b.NetSaved, a.NetSaved),
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.ID, b.ID),
		)
	})
	slices.SortStableFunc(r.Skipped, func(a, b Problem) int { return cmp.Compare(a.File, b.File) })
	r.UnknownModels = append([]string{}, slices.Sorted(maps.Keys(r.unknownModels))...)
	r.Median = r.medianSession()
	r.Holdout = r.judgeHoldout()
	for i := range r.Comparison {
		r.Comparison[i].finish()
	}
	r.Advice = r.advise()
	r.Tokenizers = summariseDrifts(r.drifts)
	r.Notes = r.notes()
}

func size(r Result) int64          { return r.TokensIn }
func sizeOfRepeats(r Result) int64 { return r.TokensIn - r.TokensIn/r.Results }

func top(results []Result, measure func(Result) int64) []Result {
	slices.SortFunc(results, func(a, b Result) int {
		return cmp.Or(cmp.Compare(measure(b), measure(a)), cmp.Compare(a.Session, b.Session), cmp.Compare(a.Label, b.Label))
	})
	return results[:min(len(results), topResults)]
}

type adder[T any] interface {
	*T
	add(T)
}

func addTo[T any, P adder[T]](groups map[string]T, name string, value T) {
	P(&value).add(groups[name])
	groups[name] = value
}

func addAll[T any, P adder[T]](groups, more map[string]T) {
	for name, value := range more {
		addTo[T, P](groups, name, value)
	}
}
