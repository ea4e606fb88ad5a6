package timeline

import (
	"slices"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// A step between two calls shows the provider's count only if results make up
// most of it, since the framing of messages and any thinking are unseen.
const (
	minDriftTokens     = 1000
	minDriftOverOutput = 4
)

// recording follows a context's recorded usage, which is that of the calls without ibid.
type recording struct {
	*builder
	// in and saved sum the first so many replies, and after has the index of the entry that follows them.
	in, saved []int64
	after     []int
	// guessesCache means that the log does not say what was cached.
	guessesCache bool
	// last is the latest turn, and lastLess what ibid would have taken off it.
	last     Usage
	lastLess int64
	turns    int
	// held counts the entries that it was sent, which end at the index end.
	held Parts
	end  int
	// replayed has what the replay's own records say of each turn, if it retired old results.
	replayed []Bill
	// prefix is what the first turn held beyond the context's texts.
	prefix int64
}

func (b *builder) useRecorded(usage []Usage) {
	r := recording{builder: b, in: []int64{0}, saved: []int64{0}, after: []int{0}}
	for i, entry := range b.Entries {
		if entry.Reply != nil {
			r.in = append(r.in, r.in[len(r.in)-1]+recordedSize(entry))
			r.saved = append(r.saved, r.saved[len(r.saved)-1]+entry.saved)
			r.after = append(r.after, i+1)
		}
	}
	r.guessesCache = !slices.ContainsFunc(usage, func(u Usage) bool { return !u.CacheUnknown })
	b.Unbilled = max(min(resultsWithoutCall(usage, len(r.in)-1), len(b.Calls)-len(usage)), 0)
	r.replayed = b.Bills
	b.Calls, b.Bills, b.Recorded = nil, nil, true
	for _, u := range usage {
		bill := Bill{
			Prompt: Prompt{u.Input, u.CacheRead, u.CacheWrite}, Output: u.Output, Aside: u.Aside,
			Terms: termsOf(u.Model, u.At, u.CacheWriteHour, u.CacheWrite),
		}
		call := bill.asCall()
		if !u.Aside {
			call = r.turn(u, &bill)
		}
		b.Calls, b.Bills = append(b.Calls, call), append(b.Bills, bill)
	}
}

// recordedSize is an entry's size in the recorded usage.
func recordedSize(entry *Entry) int64 {
	if isSimulated(entry.Item) {
		return 0
	}
	return entry.In
}

// resultsWithoutCall counts those in stretches with no usage that are too long for one answer's tool calls.
func resultsWithoutCall(usage []Usage, results int) (count int) {
	const mostAtOnce = 16
	from := 0
	for _, u := range append(slices.Clone(usage), Usage{End: results}) {
		if stretch := u.End - from; stretch > mostAtOnce {
			count += stretch - 1
		}
		from = u.End
	}
	return count
}

func between(sums []int64, first, end int) int64 {
	return sums[min(end, len(sums)-1)] - sums[min(first, len(sums)-1)]
}

// turn returns the call for one of the context's own turns, and completes its bill.
func (r *recording) turn(u Usage, bill *Bill) Call {
	bill.AfterLoss = u.AfterLoss
	bill.Parts = r.heldBy(u)
	if u.AfterLoss {
		r.last, r.lastLess = Usage{}, -r.toolTokens
	}
	less := between(r.saved, u.First, u.End)
	if results := between(r.in, u.First, u.End); u.Prompt() < results {
		// The host sent less than the log holds, so not all of the saving was there to make.
		less = scale(less, u.Prompt(), results)
	}
	var replayed Bill
	if r.turns < len(r.replayed) {
		replayed = r.replayed[r.turns]
	}
	less += r.retiredOf(u, replayed.hidden) - r.toolTokens

	known := r.last.Prompt()
	if r.guessesCache {
		bill.Prompt = cached(u.Prompt(), known)
	}
	call := bill.asCall()
	call.AfterLoss = u.AfterLoss && r.turns > 0
	// What was saved lies after the fixed prefix, so a call that read only that read none of it.
	prefix := min(max(r.prefix, 1), known)
	wasRead := scale(r.lastLess+r.toolTokens, max(min(bill.CacheRead, known)-prefix, 0), known-prefix)
	call.With = shrink(bill.Prompt, less, wasRead-scale(r.toolTokens, min(bill.CacheRead, prefix), prefix))
	if replayed.effects.lostCache {
		// A provider may look for its cache only where the host marked the fixed prefix.
		call.With = withRead(call.With, min(call.With.CacheRead, r.prefix+r.toolTokens))
	}
	if replayed.effects.fetched {
		r.Calls = append(r.Calls, fetchBefore(call))
	}
	r.noteDrift(u)
	r.last, r.lastLess = u, less
	r.turns++
	return call
}

// retiredOf returns how much of what batches hid a turn really had. If it is smaller than the
// texts that the log lists, the host has cleared some itself, and those are the oldest.
func (r *recording) retiredOf(u Usage, hidden int64) int64 {
	beyondTexts := u.Prompt() - int64(r.held.Total())
	if r.turns == 0 && !u.AfterLoss {
		r.prefix = max(beyondTexts, 0)
	}
	cleared := max(r.prefix-beyondTexts, 0)
	return hidden - min(cleared, max(hidden, 0))
}

// fetchBefore is the call in which the model would have fetched retired text for this one. It reads the same prompt.
func fetchBefore(call Call) Call {
	fetch := Call{With: Prompt{CacheRead: call.With.Total()}, Output: FetchOutput, Terms: call.Terms, Extra: true}
	if call.Without.CacheRead+call.Without.CacheWrite == 0 {
		fetch.With = Prompt{Input: call.With.Total()}
	}
	return fetch
}

// heldBy counts the entries that a turn was sent. A log tells only the results for sure. Since the
// turn before, the model has answered, any results have come, and the user may have spoken.
func (r *recording) heldBy(u Usage) Parts {
	end := r.end
	skip := func(kinds ...ibidv1.ItemKind) {
		for end < len(r.Entries) && slices.Contains(kinds, ibidv1.ItemKind(r.Entries[end].Kind)) {
			end++
		}
	}
	if r.turns > 0 {
		skip(ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE, ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT)
	}
	if u.AfterLoss {
		r.held, r.end = Parts{}, max(end, r.after[min(u.First, len(r.after)-1)])
	}
	end = max(end, r.after[min(u.End, len(r.after)-1)])
	skip(ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE)
	for _, entry := range r.Entries[r.end:end] {
		r.held.count(entry.Item, recordedSize(entry))
	}
	r.end = end
	return r.held
}

func (r *recording) noteDrift(u Usage) {
	ours := between(r.in, r.last.End, u.End)
	grewByResults := r.turns > 0 && !u.AfterLoss && u.OnlyResults && u.Model == r.last.Model
	if !grewByResults || ours < max(minDriftTokens, minDriftOverOutput*r.last.Output) {
		return
	}
	if theirs := u.Prompt() - r.last.Prompt() - r.last.Output; theirs > 0 {
		r.Drifts = append(r.Drifts, Drift{u.Model, float64(theirs) / float64(ours)})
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
