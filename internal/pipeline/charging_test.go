package pipeline_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/store"
)

const anExpansion = ibidv1.PassReason_PASS_REASON_EXPANSION

// markerID returns the id of a marker that stands for text.
func (h *host) markerID(text string) string {
	h.Helper()
	h.deliver(h.read(text), noRepeat)
	return h.deliver(h.read(text), folded).References[0].Id
}

// charges returns the tokens of each expansion on record.
func (h *host) charges() (tokens []uint64) {
	h.Helper()
	archive, err := h.store.Read(h.Context(), store.Session{Tenant: tenant, ID: "s"})
	if err != nil {
		h.Fatal(err)
	}
	for _, data := range archive.Logs[0].Records {
		var record stored.Record
		if err := proto.Unmarshal(data, &record); err != nil {
			h.Fatal(err)
		}
		for _, change := range record.Changes {
			if expansion := change.GetExpansion(); expansion != nil {
				tokens = append(tokens, uint64(expansion.Tokens))
			}
		}
	}
	return tokens
}

func TestLookingAtAMarkerCostsNothing(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	id := h.markerID(text)
	for range 6 {
		h.expand(&ibidv1.ExpandRequest{Id: id, Uncharged: true})
	}
	h.send(h.read(text), folded)
	if got := h.charges(); got != nil {
		t.Errorf("charged %v", got)
	}
}

func TestAShellIsChargedForTheTextThatComesBack(t *testing.T) {
	text := strings.ReplaceAll(file("a", 30), "request", `"request"`) + "if done { return result }\n"
	wrapped, _ := json.Marshal(map[string]string{"output": text})
	whole := strings.TrimSuffix(text, "\n")
	for name, c := range map[string]struct{ command, output, charged string }{
		"whole":         {"ibid expand ID", text, whole},
		"by its path":   {"cd /src && /opt/bin/ibid expand --lines 2-3 ID", linesOf(text, 2, 3), linesOf(text, 2, 3)},
		"in a loop":     {"for id in ID; do ibid expand $id; done", text, whole},
		"inside JSON":   {"ibid expand ID", string(wrapped), whole},
		"into a file":   {"ibid expand ID > out.txt", `{"output":""}`, ""},
		"only counted":  {"ibid expand ID | wc -l", "31\n", ""},
		"an unknown id": {"ibid expand 000000000000", "ibid: unknown id", ""},
		"a search":      {"grep -r 'ibid expand' docs", text, ""},
		"the tool":      {"await ibid_expand({id: 'ID'})", text, ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			r := h.shell(strings.ReplaceAll(c.command, "ID", h.markerID(text)), c.output)
			for range 2 { // the second is a retry
				if _, err := h.service().TransformToolResult(t.Context(), r); err != nil {
					t.Fatal(err)
				}
			}
			var want []uint64
			if c.charged != "" {
				want = append(want, h.count(c.charged))
			}
			if got := h.charges(); !slices.Equal(got, want) {
				t.Errorf("charged %v, want %v", got, want)
			}
		})
	}
}

func TestEachWayToExpandIsOneStrike(t *testing.T) {
	text := file("a", 30)
	for name, expand := range map[string]func(h *host, id string){
		"the tool": func(h *host, id string) {
			back := h.expand(&ibidv1.ExpandRequest{Id: id, Fence: true})
			h.deliver(h.call(marker.ExpandTool, `{"id":"`+id+`"}`, back), anExpansion)
		},
		"the command": func(h *host, id string) {
			back := h.expand(&ibidv1.ExpandRequest{Id: id, Uncharged: true})
			h.deliver(h.shell("ibid expand "+id, back), anExpansion)
		},
		"a command that does not ask to go uncharged": func(h *host, id string) {
			back := h.expand(&ibidv1.ExpandRequest{Id: id})
			h.deliver(h.shell("ibid expand "+id, back), anExpansion)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			id := h.markerID(text)
			expand(h, id)
			expand(h, id)
			h.deliver(h.read(text), folded)
			expand(h, id)
			h.deliver(h.read(text), backingOff)
			if got := h.charges(); len(got) != 3 {
				t.Errorf("charged %v for three expansions", got)
			}
		})
	}
}

// heldStore keeps one Load waiting, and with it the lock of its context.
type heldStore struct {
	store.Store
	hold             atomic.Bool
	entered, release chan struct{}
}

func (s *heldStore) Load(ctx context.Context, key store.Key, after store.Version) (store.Tail, error) {
	if s.hold.Swap(false) {
		close(s.entered)
		<-s.release
	}
	return s.Store.Load(ctx, key, after)
}

func TestExpandDoesNotWaitForABusyContext(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	held := &heldStore{Store: h.store, entered: make(chan struct{}), release: make(chan struct{})}
	h.store = held
	h.restart()
	id := h.markerID(text)
	held.hold.Store(true)
	go func() { _, _ = h.service().TransformToolResult(t.Context(), h.read("slow")) }()
	<-held.entered

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	reply, err := h.service().Expand(ctx, &ibidv1.ExpandRequest{Id: id})
	late := ctx.Err()
	cancel()
	close(held.release)
	if err != nil || late != nil || string(reply.Text)+"\n" != text {
		t.Fatalf("got %d bytes (%v), and the call's deadline says: %v", len(reply.GetText()), err, late)
	}
	for end := time.Now().Add(time.Minute); len(h.charges()) == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("the expansion was never charged")
		}
	}
}
