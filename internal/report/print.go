package report

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	maxNameWidth = 50
	noteWidth    = 100
)

func render(s Section) string {
	t := tableOf(s)
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	return t.Render()
}

// renderPlain takes one line for the title and the columns together, and one for each row.
func renderPlain(s Section) []string {
	if len(s.Rows) == 0 {
		return nil
	}
	s.Columns[0] = s.Title
	t := tableOf(s)
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Format.Header = text.FormatDefault
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "", "  "
	t.SuppressTrailingSpaces()
	return strings.Split(t.Render(), "\n")
}

func tableOf(s Section) table.Writer {
	t := table.NewWriter()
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
	return t
}
