package timeline

import "slices"

// A step between two calls shows the provider's count only if results make up
// most of it, since the framing of messages and any thinking are unseen.
const (
	minDriftTokens     = 1000
	minDriftOverOutput = 4
)

// useRecorded takes the provider's usage as the calls without ibid.
func (b *builder) useRecorded(usage []Usage) {
	// These sum the first so many replies.
	in, saved := []int64{0}, []int64{0}
	for _, entry := range b.Entries {
		if entry.Reply != nil {
			in, saved = append(in, in[len(in)-1]+entry.In), append(saved, saved[len(saved)-1]+entry.saved)
		}
	}
	sum := func(sums []int64, first, end int) int64 {
		return sums[min(end, len(sums)-1)] - sums[min(first, len(sums)-1)]
	}
	hasCache := slices.ContainsFunc(usage, func(u Usage) bool { return u.CacheRead+u.CacheWrite > 0 })

	b.Calls, b.Recorded = nil, true
	var last Usage
	var lastLess int64
	for i, u := range usage {
		call := Call{Output: u.Output, AfterLoss: i > 0 && u.First != last.First}
		if call.AfterLoss {
			last, lastLess = Usage{}, -b.toolTokens
		}
		less := sum(saved, u.First, u.End)
		if results := sum(in, u.First, u.End); u.Prompt() < results {
			// The host sent less than the log holds, so not all of the saving was there to make.
			less = scale(less, u.Prompt(), results)
		}
		less -= b.toolTokens
		if hasCache {
			call.Without = Prompt{u.Input, u.CacheRead, u.CacheWrite}
			call.With = shrink(call.Without, less, scale(lastLess, min(u.CacheRead, last.Prompt()), last.Prompt()))
		} else {
			call.Without, call.With = cached(u.Prompt(), last.Prompt()), cached(u.Prompt()-less, last.Prompt()-lastLess)
			if call.AfterLoss {
				call.With = cached(u.Prompt()-less, 0)
			}
		}
		b.Calls = append(b.Calls, call)

		ours := sum(in, last.End, u.End)
		grewByResults := i > 0 && !call.AfterLoss && u.OnlyResults && u.Model == last.Model
		if grewByResults && ours >= max(minDriftTokens, minDriftOverOutput*last.Output) {
			if theirs := u.Prompt() - last.Prompt() - last.Output; theirs > 0 {
				b.Drifts = append(b.Drifts, Drift{u.Model, float64(theirs) / float64(ours)})
			}
		}
		last, lastLess = u, less
	}
}

// shrink takes less tokens off a prompt, of which old were read from the cache.
func shrink(p Prompt, less, old int64) Prompt {
	fresh := p.Input + p.CacheWrite
	old = min(max(old, less-fresh), p.CacheRead)
	written := scale(less-old, p.CacheWrite, fresh)
	uncached := less - old - written
	return Prompt{Input: p.Input - uncached, CacheRead: p.CacheRead - old, CacheWrite: p.CacheWrite - written}
}

func scale(n, part, whole int64) int64 {
	if whole == 0 {
		return 0
	}
	return int64(float64(n) * float64(part) / float64(whole))
}
