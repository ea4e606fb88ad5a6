//go:build faults

package faulttest

import (
	"maps"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
)

// This shows that the process may die at any point. It does not test a loss of power.
func TestKilledTwoHundredTimesUnderLoad(t *testing.T) {
	r := newRig(t)
	c := r.client(client.Options{NoAutoStart: true})
	agents := []*agent{r.agent(c, "a"), r.agent(c, "b"), r.agent(c, "c")}
	all := r.agent(c, "all")
	for round := range 200 {
		kill := r.serve(r.command("serve"))
		latest := r.agent(c, "latest")
		for _, a := range agents {
			maps.Copy(latest.markers, a.markers)
			clear(a.markers)
		}
		if failed := latest.expandAll(c); failed > 0 {
			t.Fatalf("after kill %d, %d markers do not expand", round, failed)
		}
		maps.Copy(all.markers, latest.markers)

		var load sync.WaitGroup
		working := make(chan struct{}, len(agents))
		for i, a := range agents {
			load.Go(func() { work(a, rand.New(rand.NewPCG(uint64(round), uint64(i))), working) })
		}
		// One kill in ten falls before the first answer.
		if round%10 > 0 {
			<-working
		}
		time.Sleep(rand.N(15 * time.Millisecond))
		kill()
		load.Wait()
		r.wantIn(r.must("check"), "is sound")
	}
	r.serve(r.command("serve"))
	for _, a := range agents {
		maps.Copy(all.markers, a.markers)
	}
	if failed := all.expandAll(c); failed > 0 || len(all.markers) < 200 || len(r.home.SetAside()) > 0 {
		t.Errorf("%d of %d markers do not expand; set aside: %v", failed, len(all.markers), r.home.SetAside())
	}
	t.Log(len(all.markers), "markers survived")
}

// work reads until the service is gone.
func work(a *agent, random *rand.Rand, working chan<- struct{}) {
	started := sync.OnceFunc(func() { working <- struct{}{} })
	defer started()
	for {
		if random.IntN(12) == 0 {
			a.compact()
		}
		if a.read(file(random.IntN(4), 20)+file(100+random.IntN(1e6), 5)+file(4+random.IntN(4), 20)).Err != nil {
			return
		}
		started()
	}
}
