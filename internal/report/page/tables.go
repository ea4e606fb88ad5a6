package page

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	legendHTML markup = `<ul class="legend"><li class="with">delivered</li><li class="without">saved</li></ul>`
	columnHTML markup = `<th scope="col"><button type="button">$text</button></th>`
	plainHTML  markup = `<th scope="col">$text</th>`
	rowHTML    markup = `<tr><th scope="row" title="$title">$name $bar</th>$cells</tr>`
	linkHTML   markup = `<a href="#$address">$name</a>`
	cellHTML   markup = `<td>$text</td>`
	barHTML    markup = `<svg class="bar" aria-hidden="true">
  <rect class="without" width="$before" height="100%"/><rect class="with" width="$after" height="100%"/>
</svg>`
)

// A table with more columns than this takes the whole width of the page.
const maxNarrowColumns = 5

// restName is that of a last row which sums those that were left out.
var restName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\([\d,]+ more\)$`) })

// sections returns the report's tables, with every row of spending, and without the bill, which stands above.
func (l *layout) sections() (sections []report.Section) {
	if len(l.BySession) > 1 {
		sections = append(sections, l.AllSessions())
	}
	for _, section := range l.Sections() {
		for _, by := range report.Groupings() {
			if section.Columns[0] != string(by) {
				continue
			}
			if whole := l.AllSpending(by); whole.Title == section.Title {
				section = whole
			}
		}
		if section.Columns[0] != "part" {
			sections = append(sections, section)
		}
	}
	return sections
}

func (l *layout) tableOf(section report.Section) markup {
	var largest int64
	for _, row := range section.Rows {
		largest = max(largest, row.Before, row.After)
	}
	var legend markup
	if largest > 0 {
		legend = legendHTML
	}
	class := "card"
	if len(section.Columns) > maxNarrowColumns || section.Columns[0] == "session" {
		class = "card wide"
	}
	var rows, rest []markup
	for i, row := range section.Rows {
		if restName().MatchString(row.Name) {
			rest = append(rest, rowOf(row, nil, largest))
		} else {
			rows = append(rows, rowOf(row, l.addressOf(section, i), largest))
		}
	}
	// From gross to net, and in what the provider billed, the rows are a sum, whose order is its sense.
	column := columnHTML
	if len(rows) < 2 || section.Columns[0] == "tool output" || section.Columns[0] == "what" {
		column = plainHTML
	}
	same := func(row markup) markup { return row }
	return tableHTML.fill(slots{
		"class":   class,
		"name":    strings.ReplaceAll(strings.ToLower(section.Title), " ", "-"),
		"title":   section.Title,
		"legend":  legend,
		"columns": each(section.Columns, column.with),
		"rows":    each(rows, same),
		"rest":    each(rest, same),
	})
}

// addressOf returns the view of what a row counts, or nil if it counts no sessions or results of its own.
func (l *layout) addressOf(section report.Section, i int) url.Values {
	row, column := section.Rows[i], section.Columns[0]
	switch {
	case row.Result != nil:
		at := slices.IndexFunc(l.BySession, func(s *report.Session) bool { return s.ID == row.Result.Session })
		return url.Values{
			"session": {l.keys[l.BySession[max(at, 0)]]}, "context": {row.Result.Context}, "only": {group("call", row.Name)},
		}
	case column == "session":
		return url.Values{"session": {l.keys[l.BySession[i]]}}
	case column == "context":
		return url.Values{"context": {row.Name}}
	case l.groups[group(column, row.Name)]:
		return url.Values{"only": {group(column, row.Name)}}
	}
	return nil
}

// rowOf draws a row's amounts as shares of the largest in its table, if it has any.
func rowOf(row report.Row, address url.Values, largest int64) markup {
	var bar markup
	if largest > 0 {
		bar = barHTML.fill(slots{
			"before": terminal.Percent(row.Before, largest),
			"after":  terminal.Percent(row.After, largest),
		})
	}
	title := terminal.Line(row.Name)
	var name any = title
	if address != nil {
		name = linkHTML.fill(slots{"address": address.Encode(), "name": title})
	}
	return rowHTML.fill(slots{"title": title, "name": name, "bar": bar, "cells": each(row.Cells, cellHTML.with)})
}
