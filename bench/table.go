package bench

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ibid/ibid/internal/terminal"
)

const (
	maxRows      = 12
	maxNameWidth = 40
)

// Print writes the report for a person.
func (r *Report) Print(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n%s\n", tableOf("format", r.ByFormat, len(r.ByFormat)), tableOf("tool", r.ByTool, maxRows))
	fmt.Fprintf(&out, "Profile %s, counted in %s. Sessions: %s. Results: %s.\n",
		r.Profile, r.Encoding, terminal.Number(r.Sessions), terminal.Number(r.Results))
	fmt.Fprintf(&out, "Tool output: %s → %s tokens, %s saved; %s net of the expand tool's definition.\n",
		terminal.Number(r.TokensIn), terminal.Number(r.TokensOut),
		terminal.Percent(r.TokensIn-r.TokensOut, r.TokensIn), terminal.Percent(r.NetSaved, r.TokensIn))
	fmt.Fprintf(&out, "Audit: %s of %s results can be rebuilt from what their context was shown.\n",
		terminal.Number(r.Results-int64(len(r.Faults))), terminal.Number(r.Results))
	if len(r.Skipped) > 0 {
		fmt.Fprintf(&out, "Skipped files or lines: %s.\n", terminal.Number(len(r.Skipped)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// tableOf lists the largest groups, and the rest as one.
func tableOf(heading string, groups map[string]Tally, rows int) string {
	names := slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(groups[b].TokensIn, groups[a].TokensIn), cmp.Compare(a, b))
	})
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	t.AppendHeader(table.Row{heading, "results", "markers", "tokens in", "tokens out", "saved"})
	columns := []table.ColumnConfig{{Number: 1, WidthMax: maxNameWidth, WidthMaxEnforcer: text.Trim}}
	for number := 2; number <= 6; number++ {
		columns = append(columns, table.ColumnConfig{Number: number, Align: text.AlignRight, AlignHeader: text.AlignRight})
	}
	t.SetColumnConfigs(columns)
	var rest Tally
	for i, name := range names {
		if i < rows {
			t.AppendRow(rowOf(name, groups[name]))
		} else {
			rest.add(groups[name])
		}
	}
	if len(names) > rows {
		t.AppendRow(rowOf(fmt.Sprintf("(%d more)", len(names)-rows), rest))
	}
	return t.Render()
}

func rowOf(name string, t Tally) table.Row {
	return table.Row{
		terminal.Line(name), terminal.Number(t.Results), terminal.Number(t.References),
		terminal.Number(t.TokensIn), terminal.Number(t.TokensOut), terminal.Percent(t.TokensIn-t.TokensOut, t.TokensIn),
	}
}
