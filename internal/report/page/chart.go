package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	maxPoints = 240
	// A limit further above the peak than this would flatten the lines.
	maxLimitOverPeak = 3
	// maxIntervals is the most that the grid's lines divide the chart into.
	maxIntervals = 5
	// A fall by less than this part of the peak does not show.
	leastDropPart = 50
)

// chart is a context's size at each model call. assets/sizes.js draws it.
type chart struct {
	Points []point `json:"points"`
	// Grid runs from zero to the top of the chart.
	Grid []gridLine `json:"grid"`
	// Budget is zero if there is none to draw.
	Budget  int64  `json:"budget"`
	Caption string `json:"caption"`
}

type point struct {
	// Call counts from one.
	Call      int   `json:"call"`
	Without   int64 `json:"without"`
	With      int64 `json:"with"`
	AfterLoss bool  `json:"afterLoss"`
	// Drop says why the context is smaller than at the call before, if it is.
	Drop string `json:"drop,omitempty"`
}

type gridLine struct {
	Value float64 `json:"value"`
	Label string  `json:"label"`
}

// chartOf returns nil for a context with fewer than two calls.
func chartOf(c *timeline.Context, limit int64, estimated bool) *chart {
	// A call for a title or a summary has a prompt of its own, which would look like a drop.
	calls := slices.DeleteFunc(slices.Clone(c.Calls), func(call timeline.Call) bool { return call.Aside })
	if len(calls) < 2 {
		return nil
	}
	var peakWithout, peakWith int64
	for _, call := range calls {
		peakWithout = max(peakWithout, call.Without.Total())
		peakWith = max(peakWith, call.With.Total())
	}
	caption := fmt.Sprintf("At its largest: %s tokens without ibid, %s with.",
		terminal.Number(peakWithout), terminal.Number(peakWith))

	var budget int64
	switch {
	case limit > maxLimitOverPeak*peakWithout:
		caption += fmt.Sprintf(" The budget of %s is far above the chart.", terminal.Number(limit))
	case limit > 0:
		budget = limit
		caption += fmt.Sprintf(" The budget is %s.", terminal.Number(limit))
	}
	if c.Recorded {
		caption += " From the provider's recorded usage."
	} else {
		caption += " The system prompt and the host's tool definitions are unseen."
	}
	if estimated {
		caption += " The line with ibid is an estimate."
	}
	if aside := len(c.Calls) - len(calls); aside > 0 {
		caption += fmt.Sprintf(" Calls beside the conversation, such as for a title, are left out (%d).", aside)
	}
	return &chart{
		Points:  pointsOf(calls, peakWithout/leastDropPart),
		Grid:    gridUpTo(max(peakWithout, peakWith, budget)),
		Budget:  budget,
		Caption: caption,
	}
}

// pointsOf lets one call stand for its neighbours where there are more than maxPoints.
func pointsOf(calls []timeline.Call, leastDrop int64) []point {
	all := make([]point, len(calls))
	for i, call := range calls {
		all[i] = point{Call: i + 1, Without: call.Without.Total(), With: call.With.Total(), AfterLoss: call.AfterLoss}
		if i > 0 {
			all[i].Drop = explainDrop(calls[i-1], call, leastDrop)
		}
	}
	var points []point
	for neighbours := range slices.Chunk(all, (len(all)+maxPoints-1)/maxPoints) {
		points = append(points, mostTelling(neighbours))
	}
	return points
}

// explainDrop says no more than the records show.
func explainDrop(before, call timeline.Call, leastDrop int64) string {
	fall := before.Without.Total() - call.Without.Total()
	size := "The context fell by " + terminal.Number(fall) + " tokens. "
	switch {
	case call.AfterLoss && fall <= 0:
		return "The history was compacted or trimmed before this call."
	case call.AfterLoss:
		return size + "The history was compacted or trimmed before this call."
	case fall <= leastDrop:
		return ""
	case call.Model != before.Model && call.Model != "" && before.Model != "":
		return size + "The model changed from " + before.Model + " to " + call.Model + "."
	}
	return size + "No compaction is recorded. " +
		"A host may also drop thinking, clear old results or go back to an earlier turn."
}

// mostTelling returns the first point after a loss, or else after another drop, or else the largest.
func mostTelling(points []point) point {
	if at := slices.IndexFunc(points, func(p point) bool { return p.AfterLoss }); at >= 0 {
		return points[at]
	}
	if at := slices.IndexFunc(points, func(p point) bool { return p.Drop != "" }); at >= 0 {
		return points[at]
	}
	return slices.MaxFunc(points, func(a, b point) int { return cmp.Compare(a.Without, b.Without) })
}

// gridUpTo returns at least two lines at round numbers, the last of them above peak.
func gridUpTo(peak int64) []gridLine {
	step := roundStep(peak / maxIntervals)
	var grid []gridLine
	for i := range peak/step + 2 {
		grid = append(grid, gridLine{Value: float64(i * step), Label: report.Short(i * step)})
	}
	return grid
}

// roundStep returns the first of 1, 2, 5, 10, 20, 50 and so on that is greater than n.
func roundStep(n int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if step > n {
				return step
			}
		}
	}
}
