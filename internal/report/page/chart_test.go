package page

import (
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/report/timeline"
)

func TestTheGridEndsAtARoundNumberAboveThePeak(t *testing.T) {
	for peak, want := range map[int64]string{
		0:         "0 1",
		4:         "0 1 2 3 4 5",
		7000:      "0 2k 4k 6k 8k",
		200_000:   "0 50k 100k 150k 200k 250k",
		1_200_000: "0 500k 1M 1.5M",
	} {
		var labels []string
		for _, line := range gridUpTo(peak) {
			labels = append(labels, line.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("up to %d: got %s, want %s", peak, got, want)
		}
	}
}

func TestALossShowsAmongManyCalls(t *testing.T) {
	calls := make([]timeline.Call, 4*maxPoints)
	calls[502].AfterLoss = true
	points := pointsOf(calls, 0)
	if len(points) != maxPoints {
		t.Errorf("got %d points", len(points))
	}
	losses := slices.DeleteFunc(points, func(p point) bool { return !p.AfterLoss })
	if len(losses) != 1 || losses[0].Call != 503 {
		t.Errorf("got the losses %+v, want one at call 503", losses)
	}
}
