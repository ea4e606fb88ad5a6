package bench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/page"
	"github.com/ibid/ibid/internal/text/terminal"
)

// The methods that every profile is compared with, by their place in the comparison.
const (
	nothing = iota
	wholeResults
	firstProfile
)

// outcome is the figures of a run or of a part of it, in the form that "ibid bench --json" writes.
type outcome struct {
	*report.Report
	Files int64 `json:"files"`
	// Incomplete counts the recordings of which a part was skipped.
	Incomplete int64 `json:"incomplete_files"`
	// Broken means that more was skipped of some recording than a last line cut short.
	Broken bool `json:"-"`
	// Audited counts the replies of all profiles, and Faults lists those that
	// failed. Each is a bug in ibid.
	Audited int64            `json:"audited_replies"`
	Faults  []report.Problem `json:"faults"`

	page *page.Page
}

func (r *run) newOutcome() *outcome {
	fresh := &outcome{Report: report.New(r.settings), Faults: []report.Problem{}, page: page.New(page.DefaultLimit)}
	fresh.Profile, fresh.Retire = string(r.inert.Profile), setupOf(r.inert).retire
	fresh.DayCostLimit = float64(r.settings.Budget.DayCost)
	fresh.Comparison = []report.Method{
		nothing: report.NewMethod("nothing"), wholeResults: report.NewMethod("whole results"),
	}
	for _, setup := range r.setups {
		fresh.Comparison = append(fresh.Comparison, report.NewMethod(setup.String()))
	}
	return fresh
}

func (o *outcome) merge(part *outcome) {
	o.Merge(part.Report)
	o.page.Merge(part.page)
	o.Files += part.Files
	o.Incomplete += part.Incomplete
	o.Audited += part.Audited
	o.Broken = o.Broken || part.Broken
	o.Faults = append(o.Faults, part.Faults...)
	for i, method := range part.Comparison {
		o.Comparison[i].Merge(method)
	}
}

func (o *outcome) skip(path, cause string) {
	o.Skipped = append(o.Skipped, report.Problem{File: path, Cause: cause})
}

func (o *outcome) finish() {
	o.Finish()
	slices.SortStableFunc(o.Faults, func(a, b report.Problem) int { return cmp.Compare(a.File, b.File) })
	o.Notes = append(o.Notes, fmt.Sprintf("Audit: %s of %s replies can be rebuilt from what their context was shown.",
		terminal.Number(o.Audited-int64(len(o.Faults))), terminal.Number(o.Audited)))
}
