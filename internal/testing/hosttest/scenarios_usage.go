//go:build unix

package hosttest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ibid/ibid/internal/local/missed"

	"github.com/ibid/ibid/internal/llm/price"
)

// UsageGaps are what a host does not show a plugin of the provider's usage.
type UsageGaps struct {
	// Hides knows the requests of which it shows nothing.
	Hides func(*Request) bool
	// HidesHourWrites knows those of which it does not say which cache writes are kept for an hour.
	HidesHourWrites func(*Request) bool
}

// SideRequests is a gap in titles and summaries.
func SideRequests(r *Request) bool { return r.Side }

// AllRequests is a gap in every request.
func AllRequests(*Request) bool { return true }

func usageReported(s *Scene) {
	before := s.misses(missed.Timeout)
	faults := playUsage(s)
	// On a busy machine a host can stall past the plugin's deadline, which rightly loses that usage.
	if len(faults) > 0 && s.misses(missed.Timeout) > before {
		s.T.Logf("playing it again, since a call timed out: %q", faults)
		faults = playUsage(s)
	}
	s.wantNoFaults(faults)
}

func playUsage(s *Scene) (faults []string) {
	compare := s.itemise()
	f := s.File("a.txt", fileLines)
	s.Turn(Do(s.Cat(f, 0)), Do(s.Cat(f, 1), new(s.Shell("true"))))
	if _, impossible := s.Traits().Impossible["sub-agent"]; !impossible {
		child := s.Model.Script(Do(s.Cat(f, 0)))
		s.Turn(Do(new(s.Delegate(child.Prompt))))
		s.Await(child)
	}
	if forker, ok := s.Session.(Forker); ok {
		forker.Fork(s.T)
		s.Turn(Do(s.Cat(f, 3)))
	}
	s.Compact(s.T)
	s.Turn(Do(s.Cat(f, 2)))
	return compare()
}

// spending is the part of "ibid report --json" that comes from usage.
type spending struct {
	Billed  bill
	Figures struct {
		Calls    int `json:"model_calls"`
		Recorded int `json:"recorded_model_calls"`
	}
	Spending struct {
		Model, Project map[string]struct{ Billed bill }
	}
}

// Itemise has the model bill other counts for each request. The function that it returns
// checks that the report has gained exactly those, under their models and the workspace.
func (s *Scene) Itemise() (check func()) {
	compare := s.itemise()
	return func() { s.wantNoFaults(compare()) }
}

func (s *Scene) wantNoFaults(faults []string) {
	if len(faults) > 0 {
		s.T.Errorf("the report is not the provider's bill: %q", faults)
	}
}

func (s *Scene) itemise() (compare func() (faults []string)) {
	before := s.spending()
	first := len(s.Model.Requests())
	s.Model.setItemises(true)
	s.T.Cleanup(func() { s.Model.setItemises(false) })
	return func() []string {
		// A host may show a call's usage some time after the turn has ended.
		for giveUp := time.Now().Add(5 * Deadline); ; time.Sleep(200 * time.Millisecond) {
			faults := s.faultsIn(before, s.spending(), s.Model.billsFrom(first, s.Traits().UsageGaps))
			if len(faults) == 0 || time.Now().After(giveUp) {
				return faults
			}
		}
	}
}

func (s *Scene) spending() (found spending) {
	if err := json.Unmarshal([]byte(s.Ibid(s.T, "report", "--json")), &found); err != nil {
		s.T.Fatal(err)
	}
	return found
}

func (s *Scene) faultsIn(before, after spending, byModel map[string]bill) (faults []string) {
	compare := func(what string, before, after, added bill) {
		if want := before.plus(added); after != want {
			faults = append(faults, fmt.Sprintf("%s has %+v, want %+v", what, after, want))
		}
	}
	var total bill
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		total = total.plus(byModel[model])
		compare(model, before.Spending.Model[model].Billed, after.Spending.Model[model].Billed, byModel[model])
	}
	compare("the total", before.Billed, after.Billed, total)
	compare("the project", before.Spending.Project[s.Workspace].Billed, after.Spending.Project[s.Workspace].Billed, total)
	calls, recorded := after.Figures.Calls-before.Figures.Calls, after.Figures.Recorded-before.Figures.Recorded
	if calls != total.Requests || recorded != calls || calls == 0 {
		faults = append(faults, fmt.Sprintf("%d of %d calls are recorded, want %d", recorded, calls, total.Requests))
	}
	return faults
}

func (m *Model) setItemises(on bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.itemises = on
}

// billsFrom adds up by model what the host shows of the requests from this one on.
func (m *Model) billsFrom(first int, gaps UsageGaps) map[string]bill {
	m.mu.Lock()
	defer m.mu.Unlock()
	byModel := map[string]bill{}
	for _, request := range m.requests[first:] {
		shown := request.bill
		if gaps.HidesHourWrites != nil && gaps.HidesHourWrites(request) {
			shown.CacheWriteHour = 0
		}
		if gaps.Hides == nil || !gaps.Hides(request) {
			model := price.Canonical(request.model)
			byModel[model] = byModel[model].plus(shown)
		}
	}
	return byModel
}
