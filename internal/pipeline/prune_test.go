package pipeline_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

const sourcePruned = ibidv1.PassReason_PASS_REASON_SOURCE_PRUNED

func TestPruneRule(t *testing.T) {
	rule := func(from, keep uint32) *ibidv1.PruneRule {
		return &ibidv1.PruneRule{FromContextTokens: from, AfterIdle: durationpb.New(time.Hour), KeepLastResults: keep}
	}
	for _, c := range []struct {
		name     string
		rule     *ibidv1.PruneRule
		pause    time.Duration
		measured uint32
		want     ibidv1.PassReason
	}{
		{"without one, a long pause expires nothing", nil, 20 * 24 * time.Hour, 0, folded},
		{"both thresholds met", rule(100, 2), time.Hour, 0, sourcePruned},
		{"not idle for long enough", rule(100, 2), time.Hour - time.Second, 0, folded},
		{"context too small", rule(50_000, 2), time.Hour, 0, folded},
		{"context large as the host measures it", rule(50_000, 2), time.Hour, 50_000, sourcePruned},
		{"source among the last results", rule(100, 3), time.Hour, 0, folded},
	} {
		t.Run(c.name, func(t *testing.T) {
			h, text := newHost(t), file("a", 30)
			h.settings = &ibidv1.Settings{Prune: c.rule}
			h.deliver(h.read(text), noRepeat)
			h.deliver(h.read(file("b", 30)), noRepeat)
			h.now = h.now.Add(c.pause)
			h.restart()
			r := h.read(text)
			r.Evidence = &ibidv1.Evidence{ContextTokens: c.measured}
			h.send(r, c.want)
		})
	}
}

func TestPrunedResultsStayPrunedWhateverIsListed(t *testing.T) {
	h, a, b, c := newHost(t), file("a", 30), file("b", 30), file("c", 30)
	h.settings = &ibidv1.Settings{Prune: &ibidv1.PruneRule{AfterIdle: durationpb.New(time.Hour), KeepLastResults: 1}}
	h.list(shown("b", b), shown("c", c))
	h.now = h.now.Add(time.Hour)
	h.arrive(&ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE, Text: []byte("I am back")})
	h.list(shown("a", a), listed("b", b), listed("c", c))
	h.send(h.read(a), sourcePruned)
	h.send(h.read(b), sourcePruned)
	h.send(h.read(c), folded)
}

func TestRepliesOnTheirWayCountTowardsAPrune(t *testing.T) {
	h, a, b := newHost(t), file("a", 30), file("b", 30)
	h.settings = &ibidv1.Settings{Prune: &ibidv1.PruneRule{FromContextTokens: uint32(2*h.count(a) + h.count(b)), KeepLastResults: 2}}
	h.deliver(h.read(a), noRepeat)
	h.send(h.read(b), noRepeat)
	h.send(h.read(a), sourcePruned)
}

func TestPruningIsTheReasonOnlyForARepeatOfPrunedText(t *testing.T) {
	h, a, b := newHost(t), file("a", 60), file("b", 30)
	h.settings = &ibidv1.Settings{Prune: &ibidv1.PruneRule{KeepLastResults: 1}}
	h.deliver(h.read(a), noRepeat)
	h.deliver(h.read(b), noRepeat)
	h.deliver(h.read(file("c", 30)+linesOf(a, 10, 40)), sourcePruned)
	// One line would not have been folded in any case.
	h.deliver(h.read(file("d", 30)+linesOf(a, 50, 50)), noRepeat)
	// The host has dropped b, so pruning is not what keeps it from being a source.
	h.list(shown("e", file("e", 30)))
	h.deliver(h.read(b), noRepeat)
}

func TestHorizon(t *testing.T) {
	for shortBy, want := range []ibidv1.PassReason{folded, noRepeat} {
		h, a, b := newHost(t), file("a", 30), file("b", 30)
		h.settings = &ibidv1.Settings{HorizonTokens: uint32(h.count(a)+h.count(b)) - uint32(shortBy)}
		h.deliver(h.read(a), noRepeat)
		h.deliver(h.read(b), noRepeat)
		h.send(h.read(a), want)
	}
}
