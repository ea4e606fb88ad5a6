package page

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	moneyHTML markup = `<div class="money">$text</div>`
	billHTML  markup = `<section class="card" id="bill">
  <h2>Where the bill went</h2>
  <table><tbody>$rows</tbody></table>
</section>`
	billRowHTML markup = `<tr class="$class"><th scope="row">$words
  <svg class="bar" aria-hidden="true"><rect width="$width" height="100%"/></svg>
</th><td>$cost</td><td>$share</td></tr>`
	adviceHTML markup = `<section class="card" id="advice">
  <h2>What would have lowered this bill most, each by itself</h2>
  <ul>$rows</ul>
</section>`
	adviceRowHTML markup = `<li><p><strong>$worth</strong> <span class="quiet">$share</span></p><p>$change</p></li>`
	daysHTML      markup = `<section class="card" id="spending">
  <div class="heading title">
    <h2>Spending by day</h2>
    <ul class="legend">
      <li class="with">spent</li>
      <li class="least" id="has-least">at least</li>
      <li class="budget" id="has-day-budget">budget</li>
    </ul>
  </div>
  <div class="chart" id="days" role="group" aria-label="Spending by day" tabindex="0" data-chart="$chart"></div>
  <p class="quiet">$caption</p>
</section>`
)

// maxDays is how many bars can be told apart on a phone.
const maxDays = 60

// dayChart is the spending of each day that had any.
type dayChart struct {
	Days []day      `json:"days"`
	Grid []gridLine `json:"grid"`
	// Budget is zero if there is none to draw.
	Budget float64 `json:"budget"`
}

type day struct {
	Date string  `json:"date"`
	Cost float64 `json:"cost"`
	// Least means that no usage was recorded, so that only the texts were priced.
	Least bool `json:"least"`
	Over  bool `json:"over"`
	// Words are the lines of its tip.
	Words []string `json:"words"`
}

// money returns the bill's parts, the advice and the days, as far as the report has them.
func (l *layout) money() markup {
	cards := l.bill() + l.advice() + l.days()
	if cards == "" {
		return ""
	}
	return moneyHTML.fill(slots{"text": cards})
}

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func (l *layout) bill() markup {
	rows := l.BillRows()
	if len(rows) == 0 {
		return ""
	}
	var largest float64
	for _, row := range rows {
		largest = max(largest, row.Cost)
	}
	return billHTML.fill(slots{"rows": each(rows, func(row report.BillRow) markup {
		class := "part"
		if row.IsCause {
			class = "cause"
		}
		return billRowHTML.fill(slots{
			"class": class, "words": row.Words, "width": percent(row.Cost / largest),
			"cost": l.Money(row.Cost), "share": percent(row.Share),
		})
	})})
}

func (l *layout) advice() markup {
	if len(l.Advice) == 0 {
		return ""
	}
	return adviceHTML.fill(slots{"rows": each(l.Advice, func(a report.Advice) markup {
		return adviceRowHTML.fill(slots{
			"worth": l.Money(a.Worth), "share": percent(a.Share), "change": terminal.Line(a.Change),
		})
	})})
}

func (l *layout) days() markup {
	dates := slices.Sorted(maps.Keys(l.Spending[report.ByDay]))
	dates = slices.DeleteFunc(dates, func(date string) bool { return date == report.Undated })
	if len(dates) == 0 {
		return ""
	}
	var c dayChart
	var peak float64
	for _, date := range dates[max(len(dates)-maxDays, 0):] {
		d := l.dayOf(date)
		c.Days = append(c.Days, d)
		peak = max(peak, d.Cost)
	}
	if l.DayCostLimit <= maxLimitOverPeak*peak {
		c.Budget = l.DayCostLimit
	}
	c.Grid = l.moneyGridUpTo(max(peak, c.Budget))
	return daysHTML.fill(slots{"chart": asJSON(c), "caption": l.captionOfDays(c, len(dates))})
}

func (l *layout) dayOf(date string) day {
	spend := l.Spending[report.ByDay][date]
	d := day{Date: date, Cost: l.Paid(spend), Least: l.IsLeast(spend)}
	d.Words = []string{date, l.Money(d.Cost) + " for " + terminal.Number(spend.Billed.Tokens()) + " tokens"}
	if d.Least {
		d.Words[1] = "At least " + l.Money(d.Cost) + ": no usage is recorded"
	}
	if l.DayCostLimit > 0 {
		d.Over = d.Cost > l.DayCostLimit
		d.Words = append(d.Words, percent(d.Cost/l.DayCostLimit)+" of the budget")
	}
	return d
}

func (l *layout) captionOfDays(c dayChart, all int) string {
	over := len(slices.DeleteFunc(slices.Clone(c.Days), func(d day) bool { return !d.Over }))
	caption := "Days without calls are left out."
	if all > len(c.Days) {
		caption = fmt.Sprintf("The latest %d of the %d days with calls.", len(c.Days), all)
	}
	if _, found := l.Spending[report.ByDay][report.Undated]; found {
		caption += " Calls with no date are not shown."
	}
	switch {
	case l.DayCostLimit == 0:
		return caption + " No budget for a day's cost is set."
	case c.Budget == 0:
		return caption + " The budget of " + l.Money(l.DayCostLimit) + " a day is far above the chart."
	}
	return caption + fmt.Sprintf(" The calls in this report passed the budget of %s a day on %d of these %d.",
		l.Money(l.DayCostLimit), over, len(c.Days))
}

// moneyGridUpTo has lines at whole cents or more.
func (l *layout) moneyGridUpTo(peak float64) []gridLine {
	const cents = 100
	grid := gridUpTo(int64(math.Floor(peak * cents)))
	for i := range grid {
		grid[i].Value /= cents
		grid[i].Label = l.Money(grid[i].Value)
	}
	return grid
}
