package bench

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/ibid/ibid/internal/config"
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

// Report is the outcome of a run, and the form that "ibid bench --json" writes.
type Report struct {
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

func (r *run) newReport() *Report {
	fresh := &Report{Report: report.New(r.settings), Faults: []report.Problem{}, page: page.New(page.DefaultLimit)}
	fresh.Profile = string(r.Config.Profile)
	fresh.Comparison = []report.Method{nothing: {Name: "nothing"}, wholeResults: {Name: "whole results"}}
	for _, profile := range r.profiles {
		name := string(profile)
		if profile == config.Observe {
			name += " (estimate)"
		}
		fresh.Comparison = append(fresh.Comparison, report.Method{Name: name})
	}
	return fresh
}

func (r *Report) merge(part *Report) {
	r.Merge(part.Report)
	r.page.Merge(part.page)
	r.Files, r.Incomplete, r.Audited = r.Files+part.Files, r.Incomplete+part.Incomplete, r.Audited+part.Audited
	r.Broken, r.Faults = r.Broken || part.Broken, append(r.Faults, part.Faults...)
	for i, method := range part.Comparison {
		for format, totals := range method.ByFormat {
			r.Comparison[i].Add(format, totals)
		}
	}
}

func (r *Report) skip(path, cause string) {
	r.Skipped = append(r.Skipped, report.Problem{File: path, Cause: cause})
}

func (r *Report) finish() {
	r.Finish()
	slices.SortStableFunc(r.Faults, func(a, b report.Problem) int { return cmp.Compare(a.File, b.File) })
	r.Notes = append(r.Notes, fmt.Sprintf("Audit: %s of %s replies can be rebuilt from what their context was shown.",
		terminal.Number(r.Audited-int64(len(r.Faults))), terminal.Number(r.Audited)))
}

// WritePage writes the report as HTML. The run must have had Options.Page set.
func (r *Report) WritePage(w io.Writer) error { return r.page.Write(w, r.Report) }
