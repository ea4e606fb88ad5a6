package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Report is what Run found. Its fields are the main figures, and WriteJSON gives them all.
type Report struct {
	// Sessions and Results count the sessions that were replayed and their tool results.
	Sessions, Results int64
	// TokensIn is the size of those results as recorded, and TokensOut as ibid would deliver them.
	TokensIn, TokensOut int64
	// NetSaved is the difference, less what ibid adds, such as its expand tool's definition.
	NetSaved int64

	// Skipped counts the files, lines and results that were left out. Most are harmless,
	// such as a file that is no recording or a last line that a host is still writing.
	Skipped int
	// Broken means that more than such a last line was left out of some recording.
	Broken bool
	// Faults counts the replies that failed the audit. Each is a bug in ibid.
	Faults int

	outcome *outcome
	hasHTML bool
	view    report.View
}

func newReport(whole *outcome, options Options) *Report {
	return &Report{
		Sessions: whole.Sessions, Results: whole.Results,
		TokensIn: whole.TokensIn, TokensOut: whole.TokensOut, NetSaved: whole.NetSaved,
		Skipped: len(whole.Skipped), Broken: whole.Broken, Faults: len(whole.Faults),
		outcome: whole, hasHTML: options.HTML, view: report.View{Full: options.Full, By: report.Grouping(options.By)},
	}
}

// WriteText writes the report for a person. Its layout may change.
func (r *Report) WriteText(w io.Writer) error { return r.outcome.Print(w, r.view) }

// WriteCSV writes what "ibid bench --csv" does.
func (r *Report) WriteCSV(w io.Writer) error { return r.outcome.WriteCSV(w) }

// WriteJSON writes what "ibid bench --json" does.
func (r *Report) WriteJSON(w io.Writer) error {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r.outcome); err != nil {
		return err
	}
	// Names in the report come from the recordings, and w may be a terminal.
	_, err := w.Write(terminal.JSON(document.Bytes()))
	return err
}

// WriteHTML writes a page with charts and every result. It needs Options.HTML.
func (r *Report) WriteHTML(w io.Writer) error {
	if !r.hasHTML {
		return errors.New("the run kept no text for a page: set Options.HTML")
	}
	return r.outcome.page.Write(w, r.outcome.Report)
}
