package pipeline_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
)

func (h *host) expand(r *ibidv1.ExpandRequest) string {
	h.Helper()
	reply, err := h.service().Expand(h.Context(), r)
	if err != nil {
		h.Fatal(err)
	}
	return string(reply.Text)
}

func TestExpand(t *testing.T) {
	h, text, numbered := newHost(t), file("a", 30), ""
	for i, line := range strings.SplitAfter(text, "\n")[:30] {
		numbered += fmt.Sprintf("%d\t%s", 101+i, line)
	}
	h.show(ran("cat a.go", text), noRepeat)
	plain := h.deliver(h.read(text), folded).References[0]
	withGutter := h.deliver(h.call("Read", `{"path":"a.go","offset":101}`, numbered), folded).References[0]
	r := h.read(text)
	r.FirstLine = 101
	byHost := h.deliver(r, folded).References[0]
	h.report(&ibidv1.Evidence{Lost: true})
	h.restart()

	for name, c := range map[string]struct {
		request *ibidv1.ExpandRequest
		want    string
	}{
		"whole":                   {&ibidv1.ExpandRequest{Id: plain.Id}, text},
		"by the whole marker":     {&ibidv1.ExpandRequest{Id: string(plain.Marker)}, text},
		"by an id in quotes":      {&ibidv1.ExpandRequest{Id: ` "` + plain.Id + `" `}, text},
		"range":                   {&ibidv1.ExpandRequest{Id: plain.Id, FromLine: 3, ToLine: 5}, linesOf(text, 3, 5)},
		"open range":              {&ibidv1.ExpandRequest{Id: plain.Id, FromLine: 29}, linesOf(text, 29, 30)},
		"range by the gutter":     {&ibidv1.ExpandRequest{Id: withGutter.Id, FromLine: 103, ToLine: 999}, linesOf(numbered, 3, 30)},
		"range by host numbers":   {&ibidv1.ExpandRequest{Id: byHost.Id, ToLine: 102}, linesOf(text, 1, 2)},
		"pattern":                 {&ibidv1.ExpandRequest{Id: plain.Id, Pattern: `^a7 `}, "7:" + linesOf(text, 7, 7)},
		"pattern, with a gutter":  {&ibidv1.ExpandRequest{Id: withGutter.Id, Pattern: `a7 `}, linesOf(numbered, 7, 7)},
		"pattern outside a range": {&ibidv1.ExpandRequest{Id: plain.Id, FromLine: 8, Pattern: `^a7 `}, ""},
	} {
		if got, want := h.expand(c.request), strings.TrimSuffix(c.want, "\n"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}

	for name, c := range map[string]struct {
		tenant  string
		request *ibidv1.ExpandRequest
		want    error
	}{
		"unknown id":     {tenant, &ibidv1.ExpandRequest{Id: "000000000000"}, pipeline.ErrUnknownID},
		"no id":          {tenant, &ibidv1.ExpandRequest{}, pipeline.ErrUnknownID},
		"huge id":        {tenant, &ibidv1.ExpandRequest{Id: strings.Repeat("9", 1<<16)}, pipeline.ErrUnknownID},
		"another tenant": {"other", &ibidv1.ExpandRequest{Id: plain.Id}, pipeline.ErrUnknownID},
		"empty range":    {tenant, &ibidv1.ExpandRequest{Id: withGutter.Id, ToLine: 100}, pipeline.ErrInvalid},
		"bad pattern":    {tenant, &ibidv1.ExpandRequest{Id: plain.Id, Pattern: "("}, pipeline.ErrInvalid},
	} {
		if _, err := h.service().Expand(rpc.WithTenant(t.Context(), c.tenant), c.request); !errors.Is(err, c.want) {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
}

func TestExpandFindsTextThatSpansChunks(t *testing.T) {
	h, a, b := newHost(t), file("a", 1500), file("b", 1500)
	h.deliver(h.read(a), noRepeat)
	h.deliver(h.read(b), noRepeat)
	r := h.read(file("c", 900) + b + "between\n" + a)
	r.Untrusted = true
	references := h.send(r, folded).References
	for i, want := range []string{b, a} {
		reply, err := h.service().Expand(t.Context(), &ibidv1.ExpandRequest{Id: references[i].Id})
		if err != nil || string(reply.Text)+"\n" != want || !reply.Untrusted {
			t.Errorf("marker %d: %d bytes (%v), want %d untrusted ones", i, len(reply.GetText()), err, len(want)-1)
		}
	}
}
