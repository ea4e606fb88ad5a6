package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	maxNameWidth = 36
	noteWidth    = 100
)

// Scope says in a few words what the report covers.
func (r *Report) Scope() string {
	scope := counted(r.Sessions, "session", "sessions")
	if len(r.BySession) == 1 {
		scope = "Session " + r.BySession[0].ID
	}
	scope += ", " + counted(r.Results, "tool result", "tool results")
	if r.Profile != "" {
		scope += ", replayed under the " + r.Profile + " profile"
	}
	return scope
}

// Print writes the report for a person. The figures come last, where a terminal stops.
func (r *Report) Print(w io.Writer) error {
	if r.Sessions == 0 {
		_, err := fmt.Fprintln(w, `No session has used ibid yet. "ibid bench --mine" shows what it would have saved.`)
		return err
	}
	var out strings.Builder
	for _, section := range r.Sections() {
		fmt.Fprintf(&out, "%s\n%s\n\n", section.Title, render(section))
	}
	for _, note := range r.Notes {
		for line := range strings.Lines(text.WrapSoft(terminal.Line(note), noteWidth)) {
			fmt.Fprintln(&out, strings.TrimSpace(line))
		}
	}
	headlines, estimated := r.Headlines()
	verb := "Saved"
	if estimated {
		verb = "Would have saved (estimate)"
	} else if r.Profile != "" {
		verb = "Would have saved"
	}
	fmt.Fprintf(&out, "\n%s. %s:\n", terminal.Line(r.Scope()), verb)
	for _, h := range headlines {
		fmt.Fprintf(&out, "%7s %-20s  %s (%s)\n", h.Share, h.Of, h.Amounts, h.Caveat)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func render(s Section) string {
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	var header table.Row
	var columns []table.ColumnConfig
	for i, name := range s.Columns {
		header = append(header, name)
		columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
	}
	t.AppendHeader(header)
	t.SetColumnConfigs(columns[1:])
	for _, row := range s.Rows {
		cells := table.Row{text.Snip(terminal.Line(row.Name), maxNameWidth, "…")}
		for _, cell := range row.Cells {
			cells = append(cells, cell)
		}
		t.AppendRow(cells)
	}
	return t.Render()
}

// Line is the report for a status bar.
func (r *Report) Line() string {
	var parts []string
	if len(r.BySession) == 1 {
		session := r.BySession[0]
		verb := "saved"
		totals, estimated := session.Shown()
		if estimated {
			verb = "would save about"
		}
		saved, ofOutput := Short(totals.NetSaved), share(totals.Figures.ToolOutput)
		parts = append(parts, fmt.Sprintf("%s %s (%s of tool output)", verb, saved, ofOutput))
		for _, c := range session.Contexts {
			if c.Name == "main" || len(session.Contexts) == 1 {
				parts = append(parts, "context "+c.Fill.brief())
			}
		}
		if session.Spent.Limit > 0 {
			parts = append(parts, "session "+session.Spent.brief())
		}
	}
	return "ibid: " + strings.Join(append(parts, "today "+r.Today.brief()), " | ")
}

func (l *Limit) brief() string {
	words := Short(l.Used)
	if l.Limit > 0 {
		words += "/" + Short(l.Limit)
	}
	if l.pressing() {
		words += " " + strings.ToUpper(l.State)
	}
	return words
}

// Short writes a count to three digits, as in 12.3k.
func Short(n int64) string {
	amount := float64(n)
	for _, unit := range []string{"", "k", "M"} {
		if -999.5 < amount && amount < 999.5 {
			return fmt.Sprintf("%.3g%s", amount, unit)
		}
		amount /= 1000
	}
	return fmt.Sprintf("%.3gG", amount)
}
