package pipeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

func TestWhatMakesASource(t *testing.T) {
	text := file("a", 30)
	other := func(receipt string, item *ibidv1.Item) *ibidv1.Item { item.Receipt = receipt; return item }
	for name, c := range map[string]struct {
		then func(h *host, receipt string)
		want ibidv1.PassReason
	}{
		"no evidence":      {func(*host, string) {}, noRepeat},
		"its receipt":      {func(h *host, r string) { h.arrive(&ibidv1.Item{Receipt: r}) }, folded},
		"another receipt":  {func(h *host, _ string) { h.arrive(&ibidv1.Item{Receipt: "other"}) }, noRepeat},
		"its text":         {func(h *host, r string) { h.arrive(other(r, shown("", text))) }, folded},
		"other text":       {func(h *host, r string) { h.arrive(other(r, shown("", "masked"))) }, noRepeat},
		"another digest":   {func(h *host, r string) { h.arrive(other(r, listed("", "masked"))) }, noRepeat},
		"its digest, live": {func(h *host, _ string) { h.list(listed("c1", text)) }, folded},
		"its call id only": {func(h *host, _ string) { h.list(listed("c1", "masked")) }, noRepeat},
		"other text after its receipt": {func(h *host, r string) {
			h.arrive(&ibidv1.Item{Receipt: r})
			h.arrive(other(r, shown("", "masked")))
		}, noRepeat},
		"its receipt after a loss": {func(h *host, r string) {
			h.report(&ibidv1.Evidence{Lost: true, Arrived: []*ibidv1.Item{{Receipt: r}}})
		}, noRepeat},
		"its receipt again after a loss": {func(h *host, r string) {
			h.arrive(&ibidv1.Item{Receipt: r})
			h.report(&ibidv1.Evidence{Lost: true, Arrived: []*ibidv1.Item{{Receipt: r}}})
		}, noRepeat},
		"its receipt, in another context": {func(h *host, r string) {
			h.arrive(&ibidv1.Item{Receipt: r})
			h.context = "sub-agent"
		}, noRepeat},
		"a user's message": {func(h *host, _ string) {
			h.arrive(&ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE, Text: []byte(text)})
		}, folded},
		"a kind that no marker could name": {func(h *host, _ string) { h.arrive(&ibidv1.Item{Kind: 99, Text: []byte(text)}) }, noRepeat},
		"ids that are long or not UTF-8": {func(h *host, _ string) {
			h.arrive(other(strings.Repeat("r", 1000), shown("\xff", text)))
		}, folded},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			c.then(h, h.send(h.read(text), noRepeat).Receipt)
			h.send(h.read(text), c.want)
		})
	}
}

func TestLiveListAsksOnlyForUnknownTexts(t *testing.T) {
	h, a, b := newHost(t), file("a", 30), file("b", 30)
	h.send(h.read(a), noRepeat)
	if got := h.list(listed("c1", a), listed("forked", b)).Wanted; !slices.Equal(got, []uint32{1}) {
		t.Fatalf("wanted %v, want the second", got)
	}
	h.send(h.read(b), noRepeat)
	h.list(listed("c1", a), shown("forked", b))
	h.restart()
	if got := h.list(listed("c1", a), listed("forked", b)).Wanted; len(got) > 0 {
		t.Fatalf("wanted %v again", got)
	}
	h.send(h.read(b), folded)
}

func TestTrimmedResultKeepsItsNameAndOnlyItsRemains(t *testing.T) {
	h, text := newHost(t), file("a", 40)
	h.deliver(h.call("Read", `{"path":"src/app.go"}`, text), noRepeat)
	h.list(shown("c1", linesOf(text, 1, 20)))
	got := output(h.send(h.read(text), folded))
	h.wantIn(got, "Read app.go")
	h.wantIn(got, linesOf(text, 21, 40))
}

func TestOrphans(t *testing.T) {
	text := file("a", 30)
	for name, c := range map[string]struct {
		source   []*ibidv1.Item
		orphaned bool
	}{
		"source held":           {[]*ibidv1.Item{listed("c1", text)}, false},
		"source wrapped":        {[]*ibidv1.Item{shown("c1", "<result>\n"+text+"</result>")}, false},
		"text in another place": {[]*ibidv1.Item{shown("c9", "again:\n"+text)}, false},
		"source trimmed":        {[]*ibidv1.Item{shown("c1", linesOf(text, 1, 29))}, true},
		"source dropped":        {nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.deliver(h.read(text), noRepeat)
			r := h.read(text)
			r.Untrusted = true
			holder := output(h.deliver(r, folded))
			orphans := h.list(append(c.source, listed("c2", holder))...).Orphans
			if !c.orphaned {
				if len(orphans) > 0 {
					t.Fatalf("orphans %v, want none", orphans)
				}
				orphans = h.list(listed("c2", holder)).Orphans
			}
			if len(orphans) != 1 || !orphans[0].Untrusted || strings.Replace(holder, string(orphans[0].Marker), string(orphans[0].Text), 1) != text {
				t.Fatalf("orphans %v, want one that restores the untrusted text", orphans)
			}
			if left := h.list(shown("c2", text)).Orphans; len(left) > 0 {
				t.Errorf("orphans %v after restoring", left)
			}
		})
	}
}

func TestListingAMarkerRenewsIt(t *testing.T) {
	for name, send := range map[string]func(*host, *ibidv1.Evidence){
		"in a report": func(h *host, evidence *ibidv1.Evidence) { h.report(evidence) },
		"with a result": func(h *host, evidence *ibidv1.Evidence) {
			r := h.read(file("b", 30))
			r.Evidence = evidence
			h.send(r, noRepeat)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, text := newHost(t), file("a", 30)
			h.deliver(h.read(text), noRepeat)
			reply := h.deliver(h.read(text), folded)
			h.now = h.now.Add(24 * time.Hour)
			send(h, &ibidv1.Evidence{Live: &ibidv1.LiveList{Items: []*ibidv1.Item{listed("c1", text), listed("c2", output(reply))}}})
			id := reply.References[0].Id
			if kept, err := h.store.References(t.Context(), tenant, []string{id}); err != nil || !kept[id].Used.Equal(h.now) {
				t.Errorf("last used %v (%v), want %v", kept[id].Used, err, h.now)
			}
		})
	}
}
