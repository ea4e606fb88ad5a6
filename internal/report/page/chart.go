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
)

// chart is a context's size at each model call. page.js draws it.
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
}

type gridLine struct {
	Tokens int64  `json:"tokens"`
	Label  string `json:"label"`
}

// chartOf returns nil for a context with fewer than two calls.
func chartOf(c *timeline.Context, limit int64, estimated bool) *chart {
	if len(c.Calls) < 2 {
		return nil
	}
	var peakWithout, peakWith int64
	for _, call := range c.Calls {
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
	return &chart{
		Points:  pointsOf(c.Calls),
		Grid:    gridUpTo(max(peakWithout, peakWith, budget)),
		Budget:  budget,
		Caption: caption,
	}
}

// pointsOf lets calls share a point where there are more than maxPoints.
func pointsOf(calls []timeline.Call) []point {
	callsPerPoint := (len(calls) + maxPoints - 1) / maxPoints
	var points []point
	for group := range slices.Chunk(calls, callsPerPoint) {
		shown := mostTelling(group)
		points = append(points, point{
			Call:      len(points)*callsPerPoint + 1,
			Without:   shown.Without.Total(),
			With:      shown.With.Total(),
			AfterLoss: shown.AfterLoss,
		})
	}
	return points
}

// mostTelling returns the first call after a loss, or else the largest.
func mostTelling(calls []timeline.Call) timeline.Call {
	for _, call := range calls {
		if call.AfterLoss {
			return call
		}
	}
	return slices.MaxFunc(calls, func(a, b timeline.Call) int {
		return cmp.Compare(a.Without.Total(), b.Without.Total())
	})
}

// gridUpTo returns at least two lines at round numbers, the last of them above peak.
func gridUpTo(peak int64) []gridLine {
	step := roundStep(peak / maxIntervals)
	var grid []gridLine
	for i := range peak/step + 2 {
		grid = append(grid, gridLine{Tokens: i * step, Label: report.Short(i * step)})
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
