// Package retire says when old results give way to markers, and words those markers. It reads
// no clock and no store.
//
// Changing a result that was sent loses the provider's cache from there on. So all candidates go
// in one batch: at once if the cache has expired anyway, and otherwise as a user's turn begins,
// once carrying them has cost as much as writing the cache again will.
package retire

import "time"

const (
	// MinTokens is the size of the smallest candidate.
	MinTokens = 200
	// MinAge is how many model calls old it must be.
	MinAge = 10
	// minRentTokens is how much must be able to go before it is worth a cache that is still there.
	minRentTokens = 20_000
	// maxRisk is how many tokens a batch may put at risk for each that it retires, if the cache may still be there.
	maxRisk = 5

	// From minFetches on, the age doubles for each fifth of the retired results that was fetched again.
	minFetches   = 3
	fifths       = 5
	maxDoublings = 3
)

// Text is one text of a request.
type Text struct {
	// Tokens is its size, and After its size if a batch goes. It is larger for one whose orphans are restored.
	Tokens, After int64
	ByModel       bool
	// MayGo means that it is a result that may be retired once it is old enough.
	MayGo bool
}

// Request is one that is about to leave.
type Request struct {
	// Texts are all that follows the fixed prefix, in order.
	Texts []Text
	// Unseen is what else follows it, such as thinking, by the provider's last count.
	Unseen     int64
	BeginsTurn bool
	// Idle is the time since the request before it, and zero if that is not known.
	Idle      time.Duration
	CacheLife Life
	// OtherModel means that the request before it went to another model, whose cache is of no use.
	OtherModel bool
	// ReadPrice and WritePrice are those of a token that the cache has, and of one that it lacks.
	ReadPrice, WritePrice float64
	// Age is how many model calls old a candidate must be.
	Age int
}

// Verdict says whether a batch goes, and why.
type Verdict int

// The verdicts.
const (
	Wait Verdict = iota
	CacheExpired
	Paid
)

// AgeAfter returns the age of a candidate, in a context whose model has fetched so many of its retired results.
func AgeAfter(retired, fetched int) int {
	if fetched < minFetches {
		return MinAge
	}
	return MinAge << min(fetched*fifths/max(retired, 1), maxDoublings)
}

// Ages returns, for each text, how many times the model has answered since.
func Ages(texts []Text) []int {
	ages := make([]int, len(texts))
	calls := 0
	for i := len(texts) - 1; i >= 0; i-- {
		ages[i] = calls
		if texts[i].ByModel && (i == 0 || !texts[i-1].ByModel) {
			calls++
		}
	}
	return ages
}

// Decide needs no memory of earlier requests, so a retry, a fork and another process agree with it.
func Decide(r Request) Verdict {
	// gainAt has the tokens that could first have gone so many calls ago.
	gainAt := map[int]int64{}
	var gain, restored int64
	remains := r.Unseen
	for i, age := range Ages(r.Texts) {
		text := r.Texts[i]
		switch {
		case text.MayGo && age >= r.Age:
			gainAt[age-r.Age] += text.Tokens - text.After
			gain += text.Tokens - text.After
			remains += text.After
		case text.After > text.Tokens:
			restored += text.After - text.Tokens
			remains += text.After
		default:
			remains += text.Tokens
		}
	}
	gain -= restored
	switch {
	case gain <= 0:
		return Wait
	case r.OtherModel, r.Idle > r.CacheLife.Sure, r.Idle > r.CacheLife.Likely && gain*maxRisk >= remains:
		return CacheExpired
	case !r.BeginsTurn || gain <= minRentTokens:
		return Wait
	}
	var rent float64
	for callsAgo := 0; gain > minRentTokens; callsAgo++ {
		rent += float64(gain) * r.ReadPrice
		gain -= gainAt[callsAgo]
	}
	if rent < float64(remains)*(r.WritePrice-r.ReadPrice) {
		return Wait
	}
	return Paid
}
