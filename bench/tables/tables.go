package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

// leastSteps is how many steps a model needs for its ratio of tokens to be shown.
const leastSteps = 30

type reports struct{ events, native, claudeCode, codex report.Report }

func (r *reports) tables() map[string]string {
	return map[string]string{
		"hosts":       r.hosts(),
		"all":         methods(&r.events),
		"claude-code": methods(&r.claudeCode),
		"versions":    versions(&r.claudeCode),
		"codex":       methods(&r.codex),
		"retiring":    r.retiring(),
		"bill":        r.bill(),
		"formats":     formats(&r.native),
		"tokens":      tokenizers(&r.native),
	}
}

// markdown writes a table whose first row is its heading.
func markdown(rows [][]string) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(slices.Insert(lines, 1, strings.Repeat("|---", len(rows[0]))+"|"), "\n") + "\n"
}

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func nameOf(m report.Method) string {
	if m.Name == "whole results" {
		return "Whole repeated results only"
	}
	if profile, retires := strings.CutSuffix(m.Name, report.WithRetiring); retires {
		return "`" + profile + "` with retiring"
	}
	return "`" + m.Name + "`"
}

// retiring sets the default profile beside itself with retiring, which is the last method.
func (r *reports) retiring() string {
	rows := [][]string{
		{"Replay", "Cost", "All input", "Peak of the context", "Median session", "Worst session", "Extra calls"},
	}
	for i, host := range []*report.Report{&r.claudeCode, &r.codex} {
		for _, m := range host.Comparison {
			if !strings.HasPrefix(m.Name, host.Profile) {
				continue
			}
			f := m.Figures
			rows = append(rows, []string{
				[]string{"Claude Code", "Codex"}[i] + ", " + nameOf(m), percent(f.Cost.Saved), percent(f.Input.Saved),
				percent(f.Peak.Saved), percent(m.MedianSaved), percent(m.WorstSaved),
				fmt.Sprintf("%d on %s", f.ExtraCalls, terminal.Number(f.Calls-f.ExtraCalls)),
			})
		}
	}
	return markdown(rows)
}

func methods(r *report.Report) string {
	caption := fmt.Sprintf("%s sessions with %s results of %s tokens.",
		terminal.Number(r.Sessions), terminal.Number(r.Results), terminal.Number(r.TokensIn))
	bound := "≤ "
	if r.Figures.RecordedCalls == r.Figures.Calls {
		bound = ""
		caption += fmt.Sprintf(" By the providers' recorded usage they cost %s.", r.Money(r.Billed.Cost))
	}
	rows := [][]string{{"Method", "Tokens out", "Tool output", "All input", "Cost", "Cost, median session"}}
	for _, m := range r.Comparison[1:] {
		rows = append(rows, []string{
			nameOf(m), terminal.Number(m.TokensOut), percent(m.Figures.ToolOutput.Saved),
			bound + percent(m.Figures.Input.Saved), bound + percent(m.Figures.Cost.Saved), bound + percent(m.MedianSaved),
		})
	}
	return caption + "\n\n" + markdown(rows)
}

// seriesOf groups Claude Code's versions by major number, and from 2.0 by fifty releases.
func seriesOf(version string) (order int, name string) {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return 0, "Not recorded"
	}
	switch {
	case major < 2:
		return major, fmt.Sprintf("%d.x", major)
	case minor == 0:
		return major * 1e6, fmt.Sprintf("%d.0", major)
	case patch < 50:
		return major*1e6 + minor*1e3, fmt.Sprintf("%d.%d.0 to %[1]d.%[2]d.49", major, minor)
	}
	return major*1e6 + minor*1e3 + 50, fmt.Sprintf("%d.%d.50 and later", major, minor)
}

// series is the sessions of some versions of Claude Code.
type series struct {
	name          string
	without, with float64
	shares        []float64
}

func (s *series) saved() string { return percent(1 - s.with/s.without) }

// bySeries returns the oldest first.
func bySeries(r *report.Report) (all []*series) {
	groups := map[int]*series{}
	for _, session := range r.BySession {
		cost := session.Figures.Cost
		if cost.Without == 0 {
			continue
		}
		order, name := seriesOf(session.Version)
		group := cmp.Or(groups[order], &series{name: name})
		group.without += cost.Without
		group.with += cost.With
		group.shares = append(group.shares, cost.Saved)
		groups[order] = group
	}
	for _, order := range slices.Sorted(maps.Keys(groups)) {
		all = append(all, groups[order])
	}
	return all
}

func versions(r *report.Report) string {
	rows := [][]string{{"Claude Code", "Sessions", "Their cost", "Saved by `" + r.Profile + "`", "Median session"}}
	for _, s := range bySeries(r) {
		median := percent(report.Middle(s.shares))
		rows = append(rows, []string{s.name, fmt.Sprint(len(s.shares)), r.Money(s.without), s.saved(), median})
	}
	return markdown(rows)
}

func (r *reports) bill() string {
	rows := [][]string{{"Part", "Claude Code", "Codex"}}
	for column, host := range []*report.Report{&r.claudeCode, &r.codex} {
		for _, part := range host.BillRows() {
			if part.IsCause {
				continue
			}
			at := slices.IndexFunc(rows, func(row []string) bool { return row[0] == part.Words })
			if at < 0 {
				at, rows = len(rows), append(rows, []string{part.Words, percent(0), percent(0)})
			}
			rows[at][1+column] = percent(part.Share)
		}
	}
	return markdown(rows)
}

func formats(r *report.Report) string {
	rows := [][]string{{"Format", "Sessions", "Results", "Tokens in"}}
	// Retiring saves no tool output.
	shown := r.Comparison[1 : len(r.Comparison)-1]
	for _, m := range shown {
		rows[0] = append(rows[0], nameOf(m))
	}
	largestFirst := func(a, b string) int { return cmp.Compare(r.ByFormat[b].TokensIn, r.ByFormat[a].TokensIn) }
	for _, name := range slices.SortedFunc(maps.Keys(r.ByFormat), largestFirst) {
		if name == "claude-code" || name == "codex" {
			continue
		}
		t := r.ByFormat[name]
		row := []string{name, terminal.Number(t.Sessions), terminal.Number(t.Results), terminal.Number(t.TokensIn)}
		for _, m := range shown {
			row = append(row, percent(m.ByFormat[name].Figures.ToolOutput.Saved))
		}
		rows = append(rows, row)
	}
	return markdown(rows)
}

func tokenizers(r *report.Report) string {
	rows := [][]string{{"Model", "Steps", "Provider tokens for one of ours, median", "Middle half"}}
	for _, model := range slices.Sorted(maps.Keys(r.Tokenizers)) {
		if d := r.Tokenizers[model]; d.Steps >= leastSteps {
			rows = append(rows, []string{
				model, fmt.Sprint(d.Steps), fmt.Sprintf("%.2f", d.Median), fmt.Sprintf("%.2f to %.2f", d.Low, d.High),
			})
		}
	}
	return markdown(rows)
}
