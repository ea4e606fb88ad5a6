package client_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

var stock = listing("north")

func timedOut() error { return status.Error(codes.DeadlineExceeded, "too late") }

func TestAReplyThatTimedOutCountsAsTheOriginal(t *testing.T) {
	conn := newLink()
	reader := newReader(t, client.Options{Conn: conn})
	first := wantWhole(t, reader, readOf("a", stock))
	conn.afterNextCall = timedOut
	if err := wantFailedOpen(t, reader, readOf("b", stock)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	third := wantFolded(t, reader, readOf("c", stock))
	whole := int64(first.TokensIn)
	if grown := third.Budget.Fill - first.Budget.Fill; grown < whole+int64(third.TokensOut) || third.Budget.Spent != third.Budget.Fill {
		t.Errorf("%+v grew to %+v, though %d tokens were delivered unfolded", first.Budget, third.Budget, whole)
	}
	// The explanation in the lost marker never arrived, so it is still due.
	if !strings.Contains(third.Text, "intact") {
		t.Errorf("the first marker to arrive explains nothing: %s", third.Text)
	}
}

func TestAResultThatTheHostMayHaveCutIsNoSource(t *testing.T) {
	conn := newLink()
	reader := newReader(t, client.Options{Conn: conn})
	capped := readOf("a", stock)
	capped.SizeCap, conn.afterNextCall = client.SizeCap{MaxChars: 100}, timedOut
	_ = wantFailedOpen(t, reader, capped)
	wantWhole(t, reader, readOf("b", stock))
}

func TestARetryGetsTheSameBytes(t *testing.T) {
	reader := newReader(t, client.Options{Conn: newLink()})
	wantWhole(t, reader, readOf("a", stock))
	wantWhole(t, reader, readOf("a", stock))
	first, again := wantFolded(t, reader, readOf("b", stock)), wantFolded(t, reader, readOf("b", stock))
	if again.Text != first.Text || again.Budget.Spent != first.Budget.Spent {
		t.Errorf("%q %+v became %q %+v", first.Text, first.Budget, again.Text, again.Budget)
	}
}

func TestManualConfirm(t *testing.T) {
	reader := newReader(t, client.Options{Conn: newLink(), ManualConfirm: true})
	wantWhole(t, reader, readOf("a", stock))
	reader.Confirm(wantWhole(t, reader, readOf("b", stock)))
	wantFolded(t, reader, readOf("c", stock))
}

func TestALossDuringACallVoidsItsMarkers(t *testing.T) {
	conn := newLink()
	reader := newReader(t, client.Options{Conn: conn})
	wantWhole(t, reader, readOf("a", stock))
	conn.afterNextCall = func() error {
		hurried, cancel := context.WithCancel(t.Context())
		cancel()
		_ = reader.Lost(hurried)
		return nil
	}
	_ = wantFailedOpen(t, reader, readOf("b", stock))
}

func TestALossWhileTheServiceIsDownIsReportedOnce(t *testing.T) {
	conn := newLink()
	reader := newReader(t, client.Options{Conn: conn})
	wantWhole(t, reader, readOf("a", stock))
	conn.down = true
	if err := reader.Lost(t.Context()); !errors.Is(err, client.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	_ = wantFailedOpen(t, reader, readOf("b", listing("south")))
	conn.down = false
	wantWhole(t, reader, readOf("c", stock))
	wantFolded(t, reader, readOf("d", listing("south")))
}

// sharers are two clients with one home, as two processes of a host would be.
// The second cannot reach the service.
func sharers(t *testing.T) (conn *link, reader, cutOff *client.Context) {
	conn, dir := newLink(), testbinary.Home(t)
	return conn, newReader(t, client.Options{Conn: conn, Home: dir}), newReader(t, client.Options{Conn: &link{down: true}, Home: dir})
}

func TestAnotherClientsLossVoidsWaitingEvidence(t *testing.T) {
	_, reader, cutOff := sharers(t)
	reader.Saw(client.Item{Kind: client.KindUserMessage, Text: stock})
	_ = cutOff.Lost(t.Context())
	reader.Saw(client.Item{Kind: client.KindUserMessage, Text: listing("south")})
	wantWhole(t, reader, readOf("a", stock))
	wantFolded(t, reader, readOf("b", listing("south")))
}

func TestReportingOneLossDoesNotEraseTheNext(t *testing.T) {
	conn, reader, cutOff := sharers(t)
	_ = cutOff.Lost(t.Context())
	reader.Saw(client.Item{Kind: client.KindUserMessage, Text: stock})
	conn.afterNextCall = func() error { _ = cutOff.Lost(t.Context()); return nil }
	_ = reader.Flush(t.Context())
	wantWhole(t, reader, readOf("a", stock))
}

func itemOf(result client.ToolResult, text string) client.Item {
	return client.Item{Text: text, CallID: result.CallID, Tool: result.Tool, Arguments: result.Arguments}
}

func TestHoldsFindsSourcesAndOrphans(t *testing.T) {
	reader := newReader(t, client.Options{Conn: newLink(), ManualConfirm: true})
	holds := func(items ...client.Item) client.Holding {
		t.Helper()
		holding, err := reader.Holds(t.Context(), items)
		if err != nil {
			t.Fatal(err)
		}
		return holding
	}
	source := itemOf(readOf("a", stock), stock)
	holds(source)
	reply := wantFolded(t, reader, readOf("b", stock))
	folded := itemOf(readOf("b", stock), reply.Text)
	both := holds(source, folded)
	if len(both.Orphans) > 0 {
		t.Errorf("with the source held: %+v", both.Orphans)
	}

	alone := holds(folded)
	if len(alone.Orphans) != 1 || alone.Budget.Fill != int64(reply.TokensOut) || alone.Budget.Spent != both.Budget.Spent {
		t.Fatalf("without the source: %+v", alone)
	}
	orphan := alone.Orphans[0]
	if folded.Text = strings.Replace(folded.Text, orphan.Marker, orphan.Text, 1); folded.Text != stock {
		t.Errorf("restored to %q", folded.Text)
	}
	wantWhole(t, reader, readOf("c", stock))
	if restored := holds(folded); len(restored.Orphans) > 0 {
		t.Errorf("once restored: %+v", restored.Orphans)
	}
}

func TestAFailedHoldsCountsAsALoss(t *testing.T) {
	conn := newLink()
	reader := newReader(t, client.Options{Conn: conn})
	wantWhole(t, reader, readOf("a", stock))
	conn.down = true
	if _, err := reader.Holds(t.Context(), nil); err == nil {
		t.Error("no error")
	}
	conn.down = false
	wantWhole(t, reader, readOf("b", stock))
}

func TestIDsThatAreNotUTF8StayApart(t *testing.T) {
	c := newClient(t, client.Options{Conn: newLink()})
	wantWhole(t, c.Context("\xff", ""), readOf("a", stock))
	wantWhole(t, c.Context("\xfe", ""), readOf("b", stock))
	wantFolded(t, c.Context("\xff", client.MainContext), readOf("c", stock))
}

func TestExpandOfAnUnknownID(t *testing.T) {
	if _, err := newClient(t, client.Options{Conn: newLink()}).Expand(t.Context(), "1", client.Selection{}); !errors.Is(err, client.ErrUnknownID) {
		t.Errorf("got %v", err)
	}
}
