// Package holdout compares the sessions that ibid acted on with those that it only observed.
//
// Costs are far too skewed for a t-test, so each interval comes from a permutation test: the groups
// are dealt anew many times, and the interval has every effect that those deals do not rule out.
// Where there is no effect, it leaves out zero once in a hundred times, whatever the distribution.
package holdout

import (
	"math"
	"math/rand/v2"
)

const (
	// ErrorRate is low because a user looks at the report again and again.
	ErrorRate = 0.01
	// MinGroup is how many sessions each group needs before anything is compared.
	MinGroup = 10

	deals = 1999
	// halvings narrow an interval's end to well below what is shown.
	halvings = 18
	// maxLogRatio is a ratio of about 1,000, beyond which an end counts as open.
	maxLogRatio = 7
)

// Sample is one session's amount, and what that is counted per: 1, its prompts or its edits.
type Sample struct {
	Amount, Per float64
	HeldOut     bool
}

// Interval is an effect, and the range that chance leaves for it.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// sums adds up some samples, apart by the group that they were really in.
type sums struct{ treated, held Sample }

func (s *sums) add(sample Sample) {
	group := &s.treated
	if sample.HeldOut {
		group = &s.held
	}
	group.Amount += sample.Amount
	group.Per += sample.Per
}

func (s sums) minus(part sums) sums {
	return sums{
		treated: Sample{Amount: s.treated.Amount - part.treated.Amount, Per: s.treated.Per - part.treated.Per},
		held:    Sample{Amount: s.held.Amount - part.held.Amount, Per: s.held.Per - part.held.Per},
	}
}

// undoing takes an effect out of treated samples: it keeps a share of their amount,
// and takes so much off for each of Per.
type undoing struct{ keep, takeOff float64 }

func (s sums) rate(undo undoing) float64 {
	treated := undo.keep*s.treated.Amount - undo.takeOff*s.treated.Per
	return (treated + s.held.Amount) / (s.treated.Per + s.held.Per)
}

// Comparison has the deals for one measure.
type Comparison struct {
	all sums
	// dealt has, for each deal, the samples that it holds out.
	dealt []sums
	// Treated and Held are each group's amount for one of Per.
	Treated, Held float64
}

// Compare leaves out samples with no Per. It returns nil if a group is then too small.
func Compare(samples []Sample) *Comparison {
	c := &Comparison{}
	var deck []Sample
	heldOut := 0
	for _, sample := range samples {
		if sample.Per > 0 {
			deck = append(deck, sample)
			c.all.add(sample)
		}
		if sample.Per > 0 && sample.HeldOut {
			heldOut++
		}
	}
	if heldOut < MinGroup || len(deck)-heldOut < MinGroup {
		return nil
	}
	c.Treated, c.Held = c.all.treated.Amount/c.all.treated.Per, c.all.held.Amount/c.all.held.Per
	// The same sessions must give the same report.
	random := rand.New(rand.NewPCG(uint64(len(deck)), uint64(heldOut)))
	c.dealt = make([]sums, deals)
	for deal := range c.dealt {
		for i := range heldOut {
			drawn := i + random.IntN(len(deck)-i)
			deck[i], deck[drawn] = deck[drawn], deck[i]
			c.dealt[deal].add(deck[i])
		}
	}
	return c
}

// Change is the treated group's rate as a share of the other's, less one. It needs an amount in both.
func (c *Comparison) Change() (change Interval, ok bool) {
	if c.Treated <= 0 || c.Held <= 0 {
		return Interval{}, false
	}
	divide := func(logRatio float64) undoing { return undoing{keep: math.Exp(-logRatio)} }
	logs := c.interval(divide, math.Log(c.Treated/c.Held), maxLogRatio)
	return Interval{math.Expm1(logs.Estimate), math.Expm1(logs.Low), math.Expm1(logs.High)}, true
}

// Difference is the treated group's rate less the other's. It is for rates between 0 and 1.
func (c *Comparison) Difference() Interval {
	subtract := func(more float64) undoing { return undoing{keep: 1, takeOff: more} }
	return c.interval(subtract, c.Treated-c.Held, 1)
}

// interval searches up to reach on each side of the estimate.
func (c *Comparison) interval(undo func(effect float64) undoing, estimate, reach float64) Interval {
	end := func(side float64) float64 {
		inside, outside := estimate, estimate+side*reach
		for range halvings {
			middle := (inside + outside) / 2
			if c.rulesOut(undo(middle), side) {
				outside = middle
			} else {
				inside = middle
			}
		}
		return outside
	}
	return Interval{Estimate: estimate, Low: end(-1), High: end(1)}
}

// rulesOut reports whether, with an effect undone, hardly any deal sets the groups as far apart as they are.
func (c *Comparison) rulesOut(undo undoing, side float64) bool {
	gap := func(heldOut sums) float64 {
		return side * (heldOut.rate(undo) - c.all.minus(heldOut).rate(undo))
	}
	observed, asFar := gap(sums{held: c.all.held}), 1
	for _, heldOut := range c.dealt {
		if gap(heldOut) >= observed {
			asFar++
		}
		if asFar > (deals+1)*ErrorRate/2 {
			return false
		}
	}
	return true
}

// SessionsNeeded is about how many sessions in all show a saving of this share four times in five.
// spread is the standard deviation of a session's cost over its mean.
func SessionsNeeded(saving, spread, heldShare float64) int {
	const power = 0.8
	quantile := func(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
	distance := (quantile(1-ErrorRate/2) + quantile(power)) * spread / math.Log1p(-saving)
	least := MinGroup / min(heldShare, 1-heldShare)
	return int(math.Ceil(max(distance*distance/(heldShare*(1-heldShare)), least)))
}
