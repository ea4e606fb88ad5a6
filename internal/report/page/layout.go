package page

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // the page's own files
	"encoding/base64"
	"fmt"
	"strconv"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

var (
	//go:embed assets/page.html
	pageHTML markup
	//go:embed assets/details.html
	detailsHTML markup
	//go:embed assets/table.html
	tableHTML markup
	//go:embed assets/page.css
	style markup
	//go:embed assets/page.js
	script markup
)

const (
	headlineHTML markup = `<div class="card">
  <p><strong class="$class">$share</strong> $of</p>
  <p class="quiet">$amounts <span class="tag">$caveat</span></p>
</div>`
	leftOutHTML markup = `<p class="notice" id="left-out">To keep this page small, the text of the sessions that saved
least was left out ($text in all). A page of one session has its text.</p>`
	optionHTML markup = `<option>$text</option>`
	noteHTML   markup = `<li>$text</li>`
	legendHTML markup = `<ul class="legend"><li class="with">delivered</li><li class="without">saved</li></ul>`
	columnHTML markup = `<th scope="col">$text</th>`
	rowHTML    markup = `<tr><th scope="row" title="$name">$name $bar</th>$cells</tr>`
	cellHTML   markup = `<td>$text</td>`
	barHTML    markup = `<svg class="bar" aria-hidden="true">
  <rect class="without" width="$before" height="100%"/><rect class="with" width="$after" height="100%"/>
</svg>`
)

// A table with more columns than this takes the whole width of the page.
const maxNarrowColumns = 5

// layOut returns the page as far as the end of what is visible. leftOut is the
// number of sessions whose text it lacks.
func layOut(r *report.Report, leftOut int) markup {
	headlines, estimated := r.Headlines()
	title := "What ibid saved"
	switch {
	case estimated:
		title = "What ibid would have saved (an estimate)"
	case r.Profile != "":
		title = "What ibid would have saved"
	}
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; base-uri 'none'; form-action 'none'",
		hashOf(script), hashOf(style))
	return pageHTML.fill(slots{
		"policy":    policy,
		"style":     style,
		"title":     title,
		"scope":     terminal.Line(r.Scope()),
		"headlines": each(headlines, headlineOf),
		"details":   detailsOf(r, leftOut),
	})
}

func hashOf(source markup) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func headlineOf(h report.Headline) markup {
	class := ""
	if h.Loss {
		class = "loss"
	}
	return headlineHTML.fill(slots{"class": class, "share": h.Share, "of": h.Of, "amounts": h.Amounts, "caveat": h.Caveat})
}

func detailsOf(r *report.Report, leftOut int) markup {
	if r.Sessions == 0 {
		return ""
	}
	var notice markup
	if leftOut > 0 {
		notice = leftOutHTML.with(strconv.Itoa(leftOut))
	}
	return detailsHTML.fill(slots{
		"options": each(r.BySession, optionOf),
		"leftOut": notice,
		"tables":  each(r.Sections(), tableOf),
		"notes":   each(r.Notes, func(note string) markup { return noteHTML.with(terminal.Line(note)) }),
	})
}

func optionOf(s *report.Session) markup {
	totals, estimated := s.Shown()
	name := terminal.Line(s.ID)
	if estimated {
		name = "(estimate) " + name
	}
	if origin := cmp.Or(s.Format, s.Host); origin != "" {
		name += " (" + terminal.Line(origin) + ")"
	}
	saved := terminal.Percent(totals.NetSaved, totals.TokensIn)
	return optionHTML.with(fmt.Sprintf("%s: %s of %s tokens", name, saved, report.Short(totals.TokensIn)))
}

func tableOf(section report.Section) markup {
	var largest int64
	for _, row := range section.Rows {
		largest = max(largest, row.Before, row.After)
	}
	var legend markup
	if largest > 0 {
		legend = legendHTML
	}
	class := "card"
	if len(section.Columns) > maxNarrowColumns {
		class = "card wide"
	}
	return tableHTML.fill(slots{
		"class":   class,
		"title":   section.Title,
		"legend":  legend,
		"columns": each(section.Columns, columnHTML.with),
		"rows":    each(section.Rows, func(row report.Row) markup { return rowOf(row, largest) }),
	})
}

// rowOf draws a row's amounts as shares of the largest in its table, if it has any.
func rowOf(row report.Row, largest int64) markup {
	var bar markup
	if largest > 0 {
		bar = barHTML.fill(slots{
			"before": terminal.Percent(row.Before, largest),
			"after":  terminal.Percent(row.After, largest),
		})
	}
	return rowHTML.fill(slots{"name": terminal.Line(row.Name), "bar": bar, "cells": each(row.Cells, cellHTML.with)})
}
