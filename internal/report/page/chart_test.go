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

func TestEachDropHasItsCause(t *testing.T) {
	call := func(tokens int64, model string) timeline.Call {
		prompt := timeline.Prompt{Input: tokens}
		return timeline.Call{Without: prompt, With: prompt, Terms: timeline.Terms{Model: model}}
	}
	calls := []timeline.Call{
		call(50_000, "a"), call(300, "a"), call(49_900, "a"), call(40_000, "a"), call(30_000, "b"), call(5000, "b"),
	}
	calls[1].Aside, calls[5].AfterLoss = true, true
	points := chartOf(&timeline.Context{Calls: calls}, 0, false).Points
	wants := []string{
		"", "", "fell by 9,900 tokens. No compaction is", "changed from a to b", "The history was compacted",
	}
	if len(points) != len(wants) {
		t.Fatalf("got %+v", points)
	}
	for i, want := range wants {
		if got := points[i].Drop; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("call %d: got %q, want %q", i+1, got, want)
		}
	}
}
