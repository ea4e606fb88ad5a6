package pipeline_test

import (
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

func TestFillIsTheContextsAndSpentIsTheSessions(t *testing.T) {
	for _, encoding := range []string{"o200k_base", "cl100k_base"} {
		h, text := newHost(t), file("世界", 30)
		h.settings = &ibidv1.Settings{Encoding: encoding}
		whole := h.count(text)
		h.wantBudget(h.deliver(h.read(text), noRepeat).Budget, whole, whole)
		reply := h.deliver(h.read(text), folded)
		both := whole + h.count(output(reply))
		h.wantBudget(reply.Budget, both, both)
		h.wantBudget(h.report(&ibidv1.Evidence{Lost: true}).Budget, 0, both)
		h.context = "sub-agent"
		h.wantBudget(h.deliver(h.read(text), noRepeat).Budget, whole, both+whole)
	}
}

func TestUnconfirmedReplySavesNothing(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	h.send(h.read(text), folded)
	h.wantBudget(h.report(nil).Budget, h.count(text), 2*h.count(text))
}

func TestEvidenceSentTwiceIsCountedOnce(t *testing.T) {
	text := file("a", 30)
	arrived := []*ibidv1.Item{{Receipt: "r", Text: []byte(text)}}
	live := &ibidv1.LiveList{Items: []*ibidv1.Item{shown("c", text)}}
	for name, evidence := range map[string]*ibidv1.Evidence{
		"arrived": {Arrived: arrived}, "lost and arrived": {Lost: true, Arrived: arrived},
		"live": {Live: live}, "lost and live": {Lost: true, Live: live},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.report(evidence)
			h.wantBudget(h.report(evidence).Budget, h.count(text), h.count(text))
		})
	}
}

func TestTextChangedInPlaceIsChargedForItsGrowth(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.list(shown("c", linesOf(text, 1, 10)))
	h.wantBudget(h.list(shown("c", text)).Budget, h.count(text), h.count(text))
	h.wantBudget(h.list(shown("c", "cleared")).Budget, h.count("cleared"), h.count(text))
}

func TestCorrectedReplyCountsAsItArrived(t *testing.T) {
	h := newHost(t)
	correction := &ibidv1.Item{Receipt: h.deliver(h.read(file("a", 30)), noRepeat).Receipt, Text: []byte("masked")}
	for range 2 {
		h.wantBudget(h.arrive(correction).Budget, h.count("masked"), h.count("masked"))
	}
}

func TestObserveCountsAndChangesNothing(t *testing.T) {
	text := file("a", 30)
	exact := newHost(t)
	exact.deliver(exact.read(text), noRepeat)
	want := exact.send(exact.read(text), folded).TokensOut

	h := newHost(t)
	h.settings = &ibidv1.Settings{Profile: "observe"}
	h.deliver(h.read(text), noRepeat)
	reply := h.deliver(h.read(text), ibidv1.PassReason_PASS_REASON_OBSERVING)
	if reply.TokensOut != reply.TokensIn || len(reply.References) > 0 || reply.Stages[0].TokensOut != want {
		t.Errorf("got %v, want no change and a stage that would give %d tokens", reply, want)
	}
	h.wantBudget(reply.Budget, 2*h.count(text), 2*h.count(text))
}

func TestAReplyIsCreditedByItsTextOrJustBeforeALoss(t *testing.T) {
	for name, evidence := range map[string]func(*request, *response) *ibidv1.Evidence{
		"text": func(r *request, reply *response) *ibidv1.Evidence {
			return &ibidv1.Evidence{Arrived: []*ibidv1.Item{shown(r.CallId, output(reply))}}
		},
		"loss": func(_ *request, reply *response) *ibidv1.Evidence {
			return &ibidv1.Evidence{Lost: true, ConfirmedBeforeLoss: []string{reply.Receipt}}
		},
	} {
		h := newHost(t)
		first, r := h.deliver(h.read(file("a", 30)), noRepeat), h.read(file("a", 30))
		reply := h.send(r, folded)
		if got := h.report(evidence(r, reply)).Budget; got.SpentTokens != uint64(first.TokensOut+reply.TokensOut) || (got.FillTokens == 0) != (name == "loss") {
			t.Errorf("%s: %v", name, got)
		}
	}
}
