//go:build fleet

package fleettest

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/replay/event"
)

func corpus(t *testing.T) (sessions [][]event.Event) {
	folder := os.Getenv("IBID_CORPUS")
	if folder == "" {
		for seed := range uint64(12) {
			sessions = append(sessions, slices.Collect(generate(seed, 30)))
		}
		return sessions
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "events", "*.jsonl.gz"))
	if len(paths) == 0 {
		t.Fatalf("%s has no events/*.jsonl.gz", folder)
	}
	for _, path := range paths {
		file, err := os.Open(path)
		Must(t, err)
		unzipped, err := gzip.NewReader(file)
		Must(t, err)
		var events []event.Event
		for e, err := range event.Read(unzipped) {
			Must(t, err)
			events = append(events, e)
		}
		file.Close()
		sessions = append(sessions, events)
	}
	return sessions
}

func playCorpus(t *testing.T, sessions [][]event.Event, services ...*service) []*agent {
	const workers = 8
	agents := make([]*agent, len(sessions))
	var group errgroup.Group
	for first := range workers {
		c := connect(t, services...)
		group.Go(func() error {
			for i := first; i < len(sessions); i += workers {
				agents[i] = newAgent(c, fmt.Sprint("session ", i))
				if err := agents[i].playAll(t.Context(), sessions[i]); err != nil {
					return err
				}
			}
			return c.Close()
		})
	}
	Must(t, group.Wait())
	return agents
}

var introduction = regexp.MustCompile(`\. The file or output is intact[^\]]* ID`)

// withoutIDs also returns how many it took out.
func withoutIDs(reply client.Reply) (text string, count int) {
	text = reply.Text
	for _, r := range reply.References {
		text, count = strings.ReplaceAll(text, r.ID, "ID"), count+strings.Count(text, r.ID)
	}
	return text, count
}

func TestCorpusOnThreeReplicas(t *testing.T) {
	t.Parallel()
	sessions := corpus(t)
	alone := playCorpus(t, sessions, newMachine(t, "").serve())
	cluster := StartCluster(t, "--cluster-node-timeout", "30000")
	replicas := startReplicas(t, cluster.URL()+"&"+patient)
	before := cluster.load(t)
	fleet := playCorpus(t, sessions, replicas...)
	after := cluster.load(t)

	var results, bytes, in, outAlone, outFleet, idTokens, different int
	var references []client.Reference
	for i, a := range fleet {
		references = append(references, a.references()...)
		// owed means that the marker which would have explained markers did not pay.
		owed := false
		for j, got := range a.replies {
			want := alone[i].replies[j]
			wantText, wantIDs := withoutIDs(want)
			gotText, ids := withoutIDs(got)
			switch {
			case gotText == wantText && got.TokensIn == want.TokensIn && got.TokensOut == want.TokensOut+ids:
				// Three more digits are one more token.
			case got.PassReason == "no_gain" && got.TokensOut <= want.TokensOut+wantIDs:
				// Those tokens were all that folding saved.
				different, owed = different+1, owed || dedup.Introduces(want.Text)
			case owed && introduction.ReplaceAllString(gotText, "") == wantText:
				different, owed = different+1, false
			default:
				t.Errorf("%s, result %d: %d tokens with %d ids (%s), but %d on bbolt (%s)", a.session, j, got.TokensOut, ids, got.PassReason, want.TokensOut, want.PassReason)
			}
			results, bytes, in, idTokens = results+1, bytes+len(got.Unfolded()), in+got.TokensIn, idTokens+ids
			outAlone, outFleet = outAlone+want.TokensOut, outFleet+got.TokensOut
		}
	}
	if len(references) == 0 || slices.ContainsFunc(references, func(r client.Reference) bool { return len(r.ID) != 15 }) {
		t.Fatalf("the %d ids do not all have 15 digits", len(references))
	}
	t.Logf("%d sessions, %d results of %d bytes each, %d markers; %d tokens in, %d out on bbolt, %d on the fleet, %d of them for longer ids; %d results differ since a fold no longer paid",
		len(sessions), results, bytes/results, len(references), in, outAlone, outFleet, idTokens, different)

	each := func(total float64) float64 { return total / float64(results) }
	trips := each(after.requests - before.requests)
	t.Logf("per result: %.2f round trips, %.0f bytes to and %.0f from the primaries, %.0f µs of their CPU", trips,
		each(after.received-before.received), each(after.sent-before.sent), each(after.cpu-before.cpu)*1e6)
	// Generated sessions take the most, being full of markers and compactions.
	if trips > 6 {
		t.Errorf("a result takes %.2f round trips", trips)
	}
	written := cluster.memory(t)
	cluster.makeDue(t)
	collect(t, replicas[0])
	t.Logf("per result: %.0f bytes of memory as written, %.0f once collected", each(written), each(cluster.memory(t)))

	var group errgroup.Group
	for part := range slices.Chunk(references, len(references)/8+1) {
		c := connect(t, replicas...)
		group.Go(func() error { wantExpansions(t, c, part); return nil })
	}
	Must(t, group.Wait())
}
