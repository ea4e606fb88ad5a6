package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

func TestWhatTheSizeCapCutsIsNoSource(t *testing.T) {
	h, text := newHost(t), file("a", 60)
	// Each end stops inside a line.
	head, tail := len(linesOf(text, 1, 20))+5, len(linesOf(text, 41, 60))+5
	r := h.read(text)
	r.SizeCap = &ibidv1.SizeCap{MaxChars: uint32(head + tail), HeadChars: uint32(head), TailChars: uint32(tail)}
	if got, want := h.deliver(r, noRepeat).TokensIn, h.count(text[:head])+h.count(text[len(text)-tail:]); uint64(got) != want {
		t.Errorf("the baseline is %d tokens, want the %d that the host would deliver", got, want)
	}
	for range 2 {
		reply := h.send(h.read(text), folded)
		if h.wantIn(output(reply), linesOf(text, 21, 40)); len(reply.References) != 2 {
			t.Errorf("%d references, want one for each end", len(reply.References))
		}
		h.restart()
	}
}

func TestResultStillOverTheCapIsNotFolded(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	r := h.read(text + file("b", 60))
	r.SizeCap = &ibidv1.SizeCap{MaxChars: 1000, HeadChars: 1000}
	h.send(r, ibidv1.PassReason_PASS_REASON_OVER_SIZE_CAP)
}

func TestSizeCapCountsUTF16Units(t *testing.T) {
	h, text := newHost(t), strings.Repeat("😀é", 100)
	for limit, want := range map[uint32]string{300: text, 299: "😀é"} {
		r := h.read(text)
		r.SizeCap = &ibidv1.SizeCap{MaxChars: limit, HeadChars: 4}
		if got := h.send(r, noRepeat).TokensIn; uint64(got) != h.count(want) {
			t.Errorf("under a cap of %d: %d tokens, want %d", limit, got, h.count(want))
		}
	}
}

func TestLinesKeepTheirNumbersUnderAHostThatNumbersThem(t *testing.T) {
	const first = 101
	known, before, after := file("a", 30), file("b", 3), file("c", 3)
	for name, text := range map[string]string{"head": known + after, "middle": before + known + after, "tail": before + known} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.deliver(h.read(known), noRepeat)
			r := h.read(text)
			r.FirstLine = first
			reply := h.send(r, folded)
			got := strings.Split(output(reply), "\n")
			for i, line := range strings.Split(text, "\n") {
				if line == "" || strings.Contains(known, line) {
					continue
				}
				if at := slices.Index(got, line); at < 0 || int(reply.FirstLine)+at != first+i {
					t.Errorf("%q is line %d, want %d", line, int(reply.FirstLine)+at, first+i)
				}
			}
		})
	}
}

func TestOtherBlocksPassUntouched(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	r := h.read("")
	r.Content = []*ibidv1.Block{{Kind: &ibidv1.Block_Opaque{Opaque: []byte(text)}}, textBlock("not UTF-8: \xff"), {}, textBlock("see\n" + text), textBlock("")}
	reply := h.send(r, folded)
	if len(reply.Content) != len(r.Content) || len(reply.References) != 1 {
		t.Fatalf("got %v", reply)
	}
	reference := reply.References[0]
	want := slices.Clone(r.Content)
	original := string(want[reference.Block].GetText())
	want[reference.Block] = textBlock(original[:reference.Start] + string(reference.Marker) + original[reference.End:])
	if reference.Block != 3 || !slices.EqualFunc(reply.Content, want, func(a, b *ibidv1.Block) bool { return proto.Equal(a, b) }) {
		t.Errorf("got %v, want %v", reply.Content, want)
	}
}

func TestFailureKeepsItsLastLines(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	r := h.read(text)
	r.IsError = true
	h.wantIn(output(h.send(r, folded)), linesOf(text, 29, 30))
}
