//go:build fleet

package fleettest

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// The primary is killed with writes that its replica never got, and takes them to
// the end: only ibid's own waiting stands between that and a wrong reference.
func TestKillingAReplicaAndThenAPrimary(t *testing.T) {
	t.Parallel()
	const agentCount, mostResults = 9, 2000
	cluster := StartCluster(t, "--min-replicas-to-write", "0", "--cluster-replica-validity-factor", "0")
	replicas := startReplicas(t, cluster.URL()+"&wait=200ms")

	var agents []*agent
	var played, folded [agentCount]atomic.Int64
	var stop atomic.Bool
	var group sync.WaitGroup
	defer group.Wait()
	defer stop.Store(true)
	for i := range agentCount {
		a := newAgent(connect(t, replicas...), fmt.Sprint("agent ", i))
		agents = append(agents, a)
		group.Go(func() {
			for e := range generate(uint64(i), mostResults) {
				if err := a.play(t.Context(), e); err != nil {
					t.Error(err)
				}
				played[i].Add(1)
				if len(a.replies[len(a.replies)-1].References) > 0 {
					folded[i].Add(1)
				}
				if time.Sleep(50 * time.Millisecond); stop.Load() {
					return
				}
			}
		})
	}
	everyAgentAdds := func(counts *[agentCount]atomic.Int64, n int64) {
		t.Helper()
		var before [agentCount]int64
		for i := range before {
			before[i] = counts[i].Load()
		}
		Eventually(t, func() error {
			for i := range before {
				if counts[i].Load() < before[i]+n {
					return fmt.Errorf("agent %d is stuck", i)
				}
			}
			return nil
		})
	}

	everyAgentAdds(&folded, 5)
	replicas[0].Kill()
	everyAgentAdds(&folded, 5)

	busiest := 0
	for i, n := range cluster.Primaries {
		if len(keysOf(t, n, "*:h")) > len(keysOf(t, cluster.Primaries[busiest], "*:h")) {
			busiest = i
		}
	}
	primary, heir := cluster.Primaries[busiest], cluster.Replicas[busiest]
	mend := CutReplication(t, primary, heir)
	everyAgentAdds(&played, 10) // enough to take in a compaction
	primary.Kill()
	mend()
	heir.AwaitInfo(t, "role", "master")
	replicas[1].awaitReadiness(http.StatusOK)
	primary.Restart(t)
	primary.AwaitInfo(t, "master_link_status", "up")
	everyAgentAdds(&folded, 5)
	stop.Store(true)
	group.Wait()

	var results, passed, markers int
	for _, a := range agents {
		c := connect(t, replicas...)
		group.Go(func() { wantExpansions(t, c, a.references()) })
		results, markers = results+len(a.replies), markers+len(a.references())
		for _, reply := range a.replies {
			if reply.Err != nil {
				passed++
			}
		}
	}
	group.Wait()
	t.Logf("%d results, of which %d passed through unchanged; %d markers", results, passed, markers)
	if passed == 0 {
		t.Error("no agent was on the primary that was killed")
	}
}
