package bench

import (
	"cmp"
	"slices"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/expandtool"
	"github.com/ibid/ibid/tokens"
)

// Tally counts some tool results.
type Tally struct {
	Sessions   int64 `json:"sessions"`
	Results    int64 `json:"results"`
	References int64 `json:"references"`
	// TokensIn is the results as recorded, and TokensOut as ibid delivers them,
	// markers included.
	TokensIn  int64 `json:"tokens_in"`
	TokensOut int64 `json:"tokens_out"`
}

func (t *Tally) add(other Tally) {
	t.Sessions += other.Sessions
	t.Results += other.Results
	t.References += other.References
	t.TokensIn += other.TokensIn
	t.TokensOut += other.TokensOut
}

// Problem is something wrong in one file.
type Problem struct {
	File  string `json:"file"`
	Cause string `json:"cause"`
}

// Report is the outcome of a run, and the form that "ibid bench --json" writes.
type Report struct {
	Profile  string `json:"profile"`
	Encoding string `json:"encoding"`
	Files    int64  `json:"files"`
	Contexts int64  `json:"contexts"`
	Tally
	// ToolTokens is the expand tool's definition, once for each context.
	ToolTokens int64 `json:"expand_tool_tokens"`
	// NetSaved is TokensIn less TokensOut and ToolTokens.
	NetSaved int64            `json:"net_tokens_saved"`
	ByFormat map[string]Tally `json:"by_format"`
	// ByTool counts no sessions.
	ByTool map[string]Tally `json:"by_tool"`
	// Skipped lists the files, lines and results that are not counted.
	Skipped []Problem `json:"skipped"`
	// Incomplete counts the recordings of which a part was skipped.
	Incomplete int64 `json:"incomplete_files"`
	// Faults lists the replies that failed the audit. Each is a bug in ibid.
	Faults []Problem `json:"faults"`

	counter *tokens.Counter
}

func newReport(options Options, counter *tokens.Counter) *Report {
	return &Report{
		Profile: cmp.Or(options.Profile, string(config.DefaultProfile)), Encoding: counter.Name(), counter: counter,
		ByFormat: map[string]Tally{}, ByTool: map[string]Tally{}, Skipped: []Problem{}, Faults: []Problem{},
	}
}

func (r *Report) count(format, tool string, tally Tally) {
	r.Tally.add(tally)
	addTo(r.ByFormat, format, tally)
	if tally.Results > 0 {
		addTo(r.ByTool, cmp.Or(tool, "(unnamed)"), tally)
	}
}

func addTo(groups map[string]Tally, name string, tally Tally) {
	tally.add(groups[name])
	groups[name] = tally
}

func (r *Report) add(part *Report) {
	r.Files += part.Files
	r.Contexts += part.Contexts
	r.Incomplete += part.Incomplete
	r.Tally.add(part.Tally)
	for name, tally := range part.ByFormat {
		addTo(r.ByFormat, name, tally)
	}
	for name, tally := range part.ByTool {
		addTo(r.ByTool, name, tally)
	}
	r.Skipped, r.Faults = append(r.Skipped, part.Skipped...), append(r.Faults, part.Faults...)
}

func (r *Report) finish() {
	if r.Profile != string(config.Observe) {
		r.ToolTokens = r.Contexts * int64(r.counter.Count(expandtool.Definition))
	}
	r.NetSaved = r.TokensIn - r.TokensOut - r.ToolTokens
	for _, problems := range [][]Problem{r.Skipped, r.Faults} {
		slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.File, b.File) })
	}
}
