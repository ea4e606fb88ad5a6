package page

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-analyze/charts"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	maxPoints = 240
	// A limit further above the peak than this would flatten the lines.
	maxLimitOverPeak = 3
)

// chart is a context's size at each model call, drawn for two widths of screen.
type chart struct {
	Wide        string `json:"wide"`
	Narrow      string `json:"narrow"`
	Caption     string `json:"caption"`
	Compactions bool   `json:"compactions"`
	Budget      bool   `json:"budget"`
}

// The library paints each part in a colour rgb(N,0,0), which page.js swaps for
// the Nth class, so that the style sheet decides how it looks.
const (
	paintNone = iota + 1
	paintText
	paintGrid
	paintBudget
	paintWithout
	paintWith
	paintCompaction
)

func paint(part uint8) charts.Color { return charts.Color{R: part, A: 255} }

// drawChart returns nil for a context with fewer than two calls.
func drawChart(c *timeline.Context, limit int64, estimated bool) (*chart, error) {
	if len(c.Calls) < 2 {
		return nil, nil
	}
	var peak, peakWith int64
	for _, call := range c.Calls {
		peak, peakWith = max(peak, call.Without.Total()), max(peakWith, call.With.Total())
	}
	drawn := &chart{
		Budget:      limit > 0 && limit <= maxLimitOverPeak*peak,
		Compactions: slices.ContainsFunc(c.Calls, func(call timeline.Call) bool { return call.AfterLoss }),
		Caption:     fmt.Sprintf("At its largest: %s tokens without ibid, %s with.", terminal.Number(peak), terminal.Number(peakWith)),
	}
	if drawn.Budget {
		drawn.Caption += fmt.Sprintf(" The budget is %s.", terminal.Number(limit))
	} else if limit > 0 {
		drawn.Caption += fmt.Sprintf(" The budget of %s is far above the chart.", terminal.Number(limit))
	}
	if c.Recorded {
		drawn.Caption += " From the provider's recorded usage."
	} else {
		drawn.Caption += " The system prompt and the host's tool definitions are unseen."
	}
	if estimated {
		drawn.Caption += " The line with ibid is an estimate."
	}
	if !drawn.Budget {
		limit = 0
	}
	option := optionFor(c.Calls, limit)
	var err error
	if drawn.Wide, err = render(option, 1040, 280, 10); err == nil {
		drawn.Narrow, err = render(option, 340, 220, 4)
	}
	return drawn, err
}

func optionFor(calls []timeline.Call, limit int64) charts.LineChartOption {
	var budget, without, with, compactions []float64
	var labels []string
	// Where calls must share a point, it shows the one after a loss, or else the largest.
	for at, step := 0, (len(calls)+maxPoints-1)/maxPoints; at < len(calls); at += step {
		group := calls[at:min(at+step, len(calls))]
		shown := slices.MaxFunc(group, func(a, b timeline.Call) int { return int(a.Without.Total() - b.Without.Total()) })
		mark, line := charts.GetNullValue(), charts.GetNullValue()
		if lost := slices.IndexFunc(group, func(call timeline.Call) bool { return call.AfterLoss }); lost >= 0 {
			shown, mark = group[lost], float64(group[lost].With.Total())
		}
		if limit > 0 {
			line = float64(limit)
		}
		without, with = append(without, float64(shown.Without.Total())), append(with, float64(shown.With.Total()))
		budget, compactions, labels = append(budget, line), append(compactions, mark), append(labels, strconv.Itoa(at+1))
	}
	plain := charts.Symbol{Shape: charts.SymbolNone}
	return charts.LineChartOption{
		Theme: charts.MakeTheme(charts.ThemeOption{
			BackgroundColor: paint(paintNone), TextColor: paint(paintText), AxisStrokeColor: paint(paintGrid), AxisSplitLineColor: paint(paintGrid),
			SeriesColors: []charts.Color{paint(paintBudget), paint(paintWithout), paint(paintWith), paint(paintCompaction)},
		}),
		SeriesList: charts.LineSeriesList{
			{Values: budget, Symbol: plain}, {Values: without, Symbol: plain}, {Values: with, Symbol: plain},
			{Values: compactions, Symbol: charts.Symbol{Shape: charts.SymbolDot, Size: 5}},
		},
		Padding: charts.NewBox(4, 12, 12, 4),
		Legend:  charts.LegendOption{Show: charts.Ptr(false)},
		XAxis:   charts.XAxisOption{Labels: labels, BoundaryGap: charts.Ptr(false), LabelFontStyle: charts.FontStyle{FontSize: 10}},
		YAxis: []charts.YAxisOption{{
			Min: charts.Ptr(0.0), LabelFontStyle: charts.FontStyle{FontSize: 10}, LabelCount: 5, PreferNiceIntervals: charts.Ptr(true),
			ValueFormatter: func(tokens float64) string { return report.Short(int64(tokens)) },
		}},
	}
}

func render(option charts.LineChartOption, width, height, labels int) (string, error) {
	if count := len(option.XAxis.Labels); count > 2*labels {
		option.XAxis.LabelCount = labels
	}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: width, Height: height})
	if err := painter.LineChart(option); err != nil {
		return "", err
	}
	svg, err := painter.Bytes()
	return string(svg), err
}
