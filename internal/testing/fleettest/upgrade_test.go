//go:build fleet

package fleettest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/testing/testrequest"
	"github.com/ibid/ibid/internal/text/marker"
)

// mixedFleet is an instance of the last release and a present one, on one store.
type mixedFleet struct {
	*testing.T
	node     *Node
	old, new *service
}

func newMixedFleet(t *testing.T) mixedFleet {
	t.Parallel()
	node := StartNode(t)
	present := newMachine(t, node.URL())
	present.configure("retire = true\n")
	return mixedFleet{t, node, newMachine(t, node.URL()).asReleased().serve(), present.serve()}
}

// collectOnOld has the old instance judge every session now. Forgetting ends with a collection.
func (f mixedFleet) collectOnOld() {
	c := connect(f.T, f.old)
	Must(f, newAgent(c, "scratch").playAll(f.Context(), slices.Collect(generate(0, 1))))
	for _, key := range keysOf(f.T, f.node, "*:unsettled") {
		for _, session := range f.node.Admin.ZRange(f.Context(), key, 0, -1).Val() {
			Must(f, f.node.Admin.ZAdd(f.Context(), key, redis.Z{Member: session}).Err())
		}
	}
	_, err := c.Forget(f.Context(), "scratch")
	Must(f, err)
}

// wantOnBoth wants some markers in text, each of which stands for want.
func (f mixedFleet) wantOnBoth(text, want string) {
	f.Helper()
	ids := marker.IDs(text)
	if len(ids) == 0 {
		f.Errorf("there is no marker in %.200q", text)
	}
	for _, id := range ids {
		for _, s := range []*service{f.old, f.new} {
			if got, err := connect(f.T, s).Expand(f.Context(), id, client.Selection{}); err != nil || strings.TrimSpace(got.Text) != strings.TrimSpace(want) {
				f.Errorf("%s gave %.60q: %v", id, got.Text, err)
			}
		}
	}
}

// result returns what the model gets of a result, which then counts as delivered.
func (f mixedFleet) result(on *service, session, callID, text string) string {
	c, err := client.New(client.Options{Conn: balance(f.T, on), Timeout: Patience})
	Must(f, err)
	arguments := fmt.Appendf(nil, `{"path":%q}`, callID)
	reply := c.Context(session, "").TransformToolResult(f.Context(), client.ToolResult{Tool: "read", CallID: callID, Arguments: arguments, Text: text})
	Must(f, reply.Err)
	Must(f, c.Close())
	return reply.Text
}

func (f mixedFleet) send(session string, bodies ...[]byte) (last *ibidv1.TransformConversationResponse) {
	for _, body := range bodies {
		var err error
		last, err = testrequest.Send(f.Context(), ibidv1.NewConversationServiceClient(balance(f.T, f.new)), session, body)
		Must(f, err)
	}
	return last
}

func TestReleasedAndPresentInstancesTakeTurnsInASession(t *testing.T) {
	f := newMixedFleet(t)
	// An odd number of turns keeps one instance from getting all the results.
	c := connect(t, f.old, f.new, f.new, f.old, f.new)
	a := newAgent(c, "s")
	for i, e := range slices.Collect(generate(1, 120)) {
		Must(t, a.playAll(t.Context(), []event.Event{e}))
		// The release has no field for usage, and must pass over those records.
		Must(t, connect(t, f.new).Context("s", "").ReportUsage(t.Context(), client.Usage{Model: "m", Input: 100 + i}))
	}
	Must(t, c.Close())
	f.collectOnOld()
	wantExpansions(t, connect(t, f.old), a.references())
	wantExpansions(t, connect(t, f.new), a.references())
	if old, present := f.old.report(), f.new.report(); old != present || old.Results != 120 {
		t.Errorf("the reports have %+v and %+v", old, present)
	}
}

func TestReleasedInstanceTakesNoRetiredResultForASource(t *testing.T) {
	f := newMixedFleet(t)
	alpha, beta := testrequest.File("alpha"), testrequest.File("beta")
	f.result(f.new, "s", "a.go", alpha)
	digest := sha256.Sum256([]byte(alpha))
	live := []*ibidv1.Item{{CallId: "a.go", Digest: digest[:]}}
	for i := range 12 {
		live = append(live,
			&ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE, Text: fmt.Append(nil, "Done with ", i)},
			&ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE, Text: fmt.Append(nil, "Go on with ", i)})
	}
	var batch *ibidv1.Batch
	// A change of model loses the cache, so the batch goes at once.
	for _, model := range []string{"gpt-5", "gpt-5-mini"} {
		response, err := ibidv1.NewIbidServiceClient(balance(t, f.new)).ReportContext(t.Context(), &ibidv1.ReportContextRequest{
			Session: "s", CanRetire: true, Settings: &ibidv1.Settings{Model: model},
			Evidence: &ibidv1.Evidence{Live: &ibidv1.LiveList{Items: live}},
		})
		Must(t, err)
		batch = response.GetBatch()
	}
	if len(batch.GetRewrites()) != 1 {
		t.Fatalf("the batch is %v", batch)
	}
	f.collectOnOld()
	if got := f.result(f.old, "s", "b.go", alpha); got != alpha {
		t.Errorf("a repeat of the retired result became %q", got)
	}
	f.result(f.old, "s", "c.go", beta)
	f.wantOnBoth(f.result(f.new, "s", "d.go", beta), beta)
	f.wantOnBoth(string(batch.GetRewrites()[0].GetBlocks()[0]), alpha)
}

func TestReleasedInstanceBesideWholeRequests(t *testing.T) {
	f := newMixedFleet(t)
	alpha := testrequest.File("alpha")
	requests := testrequest.Conversation(alpha)
	_, err := testrequest.Send(t.Context(), ibidv1.NewConversationServiceClient(balance(t, f.old)), "s", requests[0])
	if status.Code(err) != codes.Unimplemented {
		t.Errorf("the old instance answered a whole request with %v", err)
	}
	folded, retired := string(f.send("folded", requests[:2]...).GetBody()), string(f.send("retired", requests...).GetBody())
	if !marker.Retires(retired) {
		t.Fatalf("nothing was retired in %s", retired)
	}

	// The old instance takes such a context for empty.
	f.send("then a result", requests...)
	if got := f.result(f.old, "then a result", "b.go", alpha); got != alpha {
		t.Errorf("a repeat of a retired result became %q", got)
	}

	f.collectOnOld()
	// A new process has no text in its cache.
	f.new.Kill()
	f.new = f.new.serve()
	f.wantOnBoth(folded, alpha)
	f.wantOnBoth(retired, alpha)
	if again := string(f.send("folded", requests[1]).GetBody()); again != folded {
		t.Errorf("a folded request now goes as %s", again)
	}
	// That collection has taken the batch's wording, so the results come back. The fold has its source again.
	again := string(f.send("retired", requests[2]).GetBody())
	f.wantOnBoth(again, alpha)
	if again != retired && !strings.Contains(again, strings.ReplaceAll(alpha, "\n", `\n`)) {
		t.Errorf("a marker has no source in %s", again)
	}
	if got := f.old.report(); got.Sessions != 3 {
		t.Errorf("the old instance's report has %+v", got)
	}
}

func TestReleasedInstancesNewNumbersMisnameNoSource(t *testing.T) {
	f := newMixedFleet(t)
	alpha, beta := testrequest.File("alpha"), testrequest.File("beta")
	f.send("s", testrequest.Conversation(alpha)[:2]...)
	f.result(f.old, "s", "b.go", beta)
	if got := f.result(f.new, "s", "c.go", alpha); got != alpha && !strings.Contains(got, "0.go") {
		t.Errorf("a repeat of 0.go became %q", got)
	}
	if got := f.result(f.new, "s", "d.go", beta); !strings.Contains(got, "b.go") {
		t.Errorf("a repeat of b.go became %q", got)
	}
}
