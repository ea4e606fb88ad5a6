package pipeline_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

func TestRetryGetsTheSameAnswer(t *testing.T) {
	text := file("a", 30)
	for name, prepare := range map[string]func(*host) *request{
		"of a result": func(h *host) *request {
			h.deliver(h.read(text), noRepeat)
			return h.read(text)
		},
		"of a call whose arguments are the source": func(h *host) *request {
			r := h.call("Bash", text, text)
			r.ArgumentsAreSource = true
			return r
		},
		"that reports its loss again": func(h *host) *request {
			h.deliver(h.read(file("b", 30)), noRepeat)
			r := h.read(text)
			r.ArgumentsAreSource = true
			r.Evidence = &ibidv1.Evidence{Lost: true, Arrived: []*ibidv1.Item{{Receipt: "summary", Text: []byte(text)}}}
			return r
		},
		"whose source is the last that a prune keeps": func(h *host) *request {
			h.settings = &ibidv1.Settings{Prune: &ibidv1.PruneRule{KeepLastResults: 2}}
			h.deliver(h.read(text), noRepeat)
			return h.read(text)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			r := prepare(h)
			first := h.send(r, folded)
			for range 2 {
				if again := h.send(r, folded); !proto.Equal(again, first) {
					t.Fatalf("got\n%v\nafter\n%v", again, first)
				}
				h.restart()
			}
		})
	}
}

func TestRetryIsNotFoldedOnceItsSourceIsGone(t *testing.T) {
	for name, evidence := range map[string]*ibidv1.Evidence{"lost": {Lost: true}, "not listed": {Live: &ibidv1.LiveList{}}} {
		t.Run(name, func(t *testing.T) {
			h, text := newHost(t), file("a", 30)
			h.deliver(h.read(text), noRepeat)
			r := h.read(text)
			h.send(r, folded)
			r.Evidence = evidence
			h.send(r, noRepeat)
		})
	}
}

func TestCallIDWithOtherContentIsNoRetry(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	r := h.read(text)
	h.send(r, folded)
	r.Content[0] = textBlock(file("b", 30))
	h.send(r, noRepeat)
}

func TestAResultThatIsShownTwiceUnderTheClientsOwnReceiptCountsOnce(t *testing.T) {
	h, text := newHost(t), file("a", 15)
	r := h.read(text)
	h.send(r, noRepeat)
	item := shown(r.CallId, text)
	item.Receipt = "own"
	h.arrive(item)
	h.wantBudget(h.arrive(item).Budget, h.count(text), h.count(text))
}
