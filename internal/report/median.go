package report

import "slices"

// Median is the middle of the sessions that cost anything. Each figure has a middle of its own.
type Median struct {
	// Cost is without ibid.
	Cost  float64 `json:"cost_without"`
	Saved float64 `json:"share_saved"`
	// Worst is the least share that one of them saved.
	Worst float64 `json:"worst_share_saved"`
}

// sample has the figures of some sessions.
type sample []Figures

// median leaves out sessions with no recorded usage, unless none has it. It is nil if none is left.
func (s sample) median() *Median {
	isRecorded := func(f Figures) bool { return f.RecordedCalls > 0 }
	hasRecorded := slices.ContainsFunc(s, isRecorded)
	var costs, shares []float64
	for _, f := range s {
		if f.Cost.Without > 0 && isRecorded(f) == hasRecorded {
			costs = append(costs, f.Cost.Without)
			shares = append(shares, f.Cost.Saved)
		}
	}
	if len(costs) == 0 {
		return nil
	}
	return &Median{Cost: Middle(costs), Saved: Middle(shares), Worst: slices.Min(shares)}
}

func (r *Report) medianSession() *Median {
	var sessions sample
	for _, session := range r.BySession {
		totals, _ := session.Shown()
		sessions = append(sessions, totals.Figures)
	}
	return sessions.median()
}

// Middle returns the median of one or more values, which it sorts.
func Middle(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
