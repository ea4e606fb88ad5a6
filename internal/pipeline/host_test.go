package pipeline_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/boltstore"
	"github.com/ibid/ibid/tokens"
)

type (
	request  = ibidv1.TransformToolResultRequest
	response = ibidv1.TransformToolResultResponse
)

const (
	tenant = store.DefaultTenant

	folded     = ibidv1.PassReason_PASS_REASON_UNSPECIFIED
	noRepeat   = ibidv1.PassReason_PASS_REASON_NO_REPEAT
	askedAgain = ibidv1.PassReason_PASS_REASON_ASKED_AGAIN
	backingOff = ibidv1.PassReason_PASS_REASON_BACKING_OFF
)

// host plays one context against a pipeline on a bbolt store, with a clock that
// only the test moves.
type host struct {
	config *config.Config
	*testing.T
	store    store.Store
	pipeline *pipeline.Pipeline
	now      time.Time
	context  string
	settings *ibidv1.Settings
	calls    int
}

func newHost(t *testing.T) *host {
	s, err := boltstore.Open(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	h := &host{config: exactConfig(), T: t, store: s, now: time.Unix(1_800_000_000, 0)}
	h.restart()
	return h
}

func (h *host) restart() {
	h.pipeline = pipeline.New(h.store, func() time.Time { return h.now }, func() *config.Config { return h.config })
}

// file has lines that no other name's file has.
func file(name string, lines int) string {
	var text strings.Builder
	for i := 1; i <= lines; i++ {
		fmt.Fprintf(&text, "%s%d := compute(%s, request, limit+%d)\n", name, i, name, i*7)
	}
	return text.String()
}

func linesOf(text string, from, to int) string {
	return strings.Join(strings.SplitAfter(text, "\n")[from-1:to], "")
}

func textBlock(text string) *ibidv1.Block {
	return &ibidv1.Block{Kind: &ibidv1.Block_Text{Text: []byte(text)}}
}

func (h *host) call(tool, arguments, text string) *request {
	h.calls++
	return &request{
		Session: "s", Context: h.context, Settings: h.settings, Tool: tool, CallId: fmt.Sprint("c", h.calls),
		Arguments: []byte(arguments), Content: []*ibidv1.Block{textBlock(text)},
	}
}

// read has new arguments each time, so that it never counts as asking again.
func (h *host) read(text string) *request {
	return h.call("Read", fmt.Sprintf(`{"path":"f%d.go"}`, h.calls), text)
}

// send leaves the reply pending.
func (h *host) send(r *request, want ibidv1.PassReason) *response {
	h.Helper()
	reply, err := h.service().TransformToolResult(h.Context(), r)
	if err != nil {
		h.Fatal(err)
	}
	if reply.PassReason != want || (len(reply.Content) > 0) != (want == folded) {
		h.Fatalf("call %s: %v with %d blocks, want %v", r.CallId, reply.PassReason, len(reply.Content), want)
	}
	return reply
}

func (h *host) deliver(r *request, want ibidv1.PassReason) *response {
	h.Helper()
	reply := h.send(r, want)
	h.arrive(&ibidv1.Item{Receipt: reply.Receipt})
	return reply
}

func (h *host) report(evidence *ibidv1.Evidence) *ibidv1.ReportContextResponse {
	h.Helper()
	reply, err := h.service().ReportContext(h.Context(),
		&ibidv1.ReportContextRequest{Session: "s", Context: h.context, Settings: h.settings, Evidence: evidence})
	if err != nil {
		h.Fatal(err)
	}
	return reply
}

func (h *host) arrive(items ...*ibidv1.Item) *ibidv1.ReportContextResponse {
	h.Helper()
	return h.report(&ibidv1.Evidence{Arrived: items})
}

func (h *host) list(items ...*ibidv1.Item) *ibidv1.ReportContextResponse {
	h.Helper()
	return h.report(&ibidv1.Evidence{Live: &ibidv1.LiveList{Items: items}})
}

func shown(callID, text string) *ibidv1.Item {
	return &ibidv1.Item{CallId: callID, Text: []byte(text)}
}

func listed(callID, text string) *ibidv1.Item {
	digest := sha256.Sum256([]byte(text))
	return &ibidv1.Item{CallId: callID, Digest: digest[:]}
}

func output(reply *response) string { return string(reply.Content[0].GetText()) }

func (h *host) count(text string) uint64 {
	counter, err := tokens.Load(h.settings.GetEncoding())
	if err != nil {
		h.Fatal(err)
	}
	return uint64(counter.Count(text))
}

func (h *host) wantBudget(got *ibidv1.Budget, fill, spent uint64) {
	h.Helper()
	if got.FillTokens != fill || got.SpentTokens != spent {
		h.Errorf("budget %v, want fill %d and spent %d", got, fill, spent)
	}
}

func (h *host) wantIn(text, part string) {
	h.Helper()
	if !strings.Contains(text, part) {
		h.Errorf("%q is missing from:\n%s", part, text)
	}
}

func exactConfig() *config.Config {
	c := config.Default()
	c.Profile = config.Exact
	return c
}

func (h *host) service() rpc.Service { return rpc.Service{Pipeline: h.pipeline} }
