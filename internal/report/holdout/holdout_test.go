package holdout_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ibid/ibid/internal/report/holdout"
)

// world draws sessions whose sizes are log-normal, as real ones roughly are.
type world struct {
	*rand.Rand
	percent int
	sigma   float64
	// saving is ibid's share off a session's cost, and breaks what it adds to the chance that an edit fails.
	saving, breaks float64
}

func newWorld(percent int, sigma float64) world {
	return world{Rand: rand.New(rand.NewPCG(1, uint64(percent))), percent: percent, sigma: sigma}
}

func (w world) sessions(count int) []holdout.Session {
	sessions := make([]holdout.Session, count)
	for i := range sessions {
		size := math.Exp(w.sigma * w.NormFloat64())
		s := holdout.Session{HeldOut: w.IntN(100) < w.percent, Cost: size, Prompts: 1 + int(3*size*w.Float64())}
		s.Calls, s.Edits = s.Prompts+int(20*size), min(int(5*size), 200)
		failing := 0.1 * w.Float64()
		if !s.HeldOut {
			s.Saved = s.Cost * w.saving
			s.Cost -= s.Saved
			failing += w.breaks
		}
		for range s.Edits {
			if w.Float64() < failing {
				s.FailedEdits++
			}
		}
		sessions[i] = s
	}
	return sessions
}

func claims(o *holdout.Outcome) bool {
	return o.Verdict == holdout.Saves || o.Verdict == holdout.CostsMore
}

func costChange(sessions []holdout.Session) (holdout.Interval, bool) {
	var samples []holdout.Sample
	for _, s := range sessions {
		samples = append(samples, holdout.Sample{Amount: s.Cost, Per: 1, HeldOut: s.HeldOut})
	}
	if c := holdout.Compare(samples); c != nil {
		return c.Change()
	}
	return holdout.Interval{}, false
}

func TestWithNoEffectOneIsClaimedAtTheStatedRate(t *testing.T) {
	t.Parallel()
	const trials = 800
	claimed, wrong, measured := 0, 0, 0
	for _, w := range []world{newWorld(50, 1), newWorld(20, 1.5)} {
		for range trials {
			o := holdout.Judge(w.sessions(100), w.percent)
			if claims(o) {
				claimed++
			}
			for _, m := range o.Measures[min(1, len(o.Measures)):] {
				effect := m.Change
				if effect == nil {
					effect = m.Difference
				}
				if m.Name != holdout.ExpansionsPerCall {
					measured++
				}
				if effect.Low > 0 || effect.High < 0 {
					wrong++
				}
			}
		}
	}
	t.Logf("%d verdicts in %d, and %d other intervals in %d, claim an effect", claimed, 2*trials, wrong, measured)
	for _, rate := range []float64{float64(claimed) / (2 * trials), float64(wrong) / float64(measured)} {
		if rate < holdout.ErrorRate/2 || rate > holdout.ErrorRate*1.6 {
			t.Errorf("the rate is %.4f", rate)
		}
	}
}

func TestLookingAgainAndAgainStillSeldomMisleads(t *testing.T) {
	t.Parallel()
	const trials = 300
	w, misled := newWorld(50, 1), 0
	for range trials {
		sessions := w.sessions(400)
		for seen := 20; seen <= len(sessions); seen += 20 {
			if change, ok := costChange(sessions[:seen]); ok && (change.Low > 0 || change.High < 0) {
				misled++
				break
			}
		}
	}
	t.Logf("%d of %d users who look 20 times see an effect at some time", misled, trials)
	if misled > trials/10 {
		t.Error("that is more than the docs say")
	}
}

func TestAPlantedSavingIsFoundWithAboutTheSessionsThatWereAskedFor(t *testing.T) {
	t.Parallel()
	const trials = 100
	w := newWorld(50, 1)
	w.saving = 0.3
	found, covered, asked := 0, 0, 0
	for range trials {
		first := holdout.Judge(w.sessions(12), w.percent)
		if first.Verdict != holdout.TooFew {
			t.Fatalf("12 sessions give %+v", first)
		}
		o := holdout.Judge(w.sessions(12+first.MoreNeeded), w.percent)
		asked += first.MoreNeeded
		if o.Verdict == holdout.Saves {
			found++
		}
		if change := o.CostChange(); change.Low <= -w.saving && -w.saving <= change.High {
			covered++
		}
	}
	t.Logf("with %d more sessions on average, %d of %d find it, and %d intervals hold it", asked/trials, found, trials, covered)
	if found < 70 || covered < 96 {
		t.Error("that is too few")
	}
}

func TestHarmIsFoundAndSoIsItsAbsence(t *testing.T) {
	t.Parallel()
	w := newWorld(30, 0.5)
	if o := holdout.Judge(w.sessions(20_000), w.percent); o.Verdict != holdout.NoDifference || o.MoreNeeded != 0 {
		t.Errorf("with no effect: %+v", o)
	}
	w.saving, w.breaks = -0.4, 0.1
	o := holdout.Judge(w.sessions(400), w.percent)
	failed := o.Measures[3]
	if o.Verdict != holdout.CostsMore || failed.Name != holdout.FailedPerEdit || failed.Difference.Low < 0.04 || failed.Difference.High < 0.1 {
		t.Errorf("got %+v, and for edits %+v", o, failed.Difference)
	}
}
