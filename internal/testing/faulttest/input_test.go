//go:build faults

package faulttest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/cespare/xxhash/v2"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/collision"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

func TestCraftedCollisions(t *testing.T) {
	r := newRig(t)
	c := r.client(client.Options{})
	// As one line, the whole text is the key in the index as well as in the store.
	for i, text := range []string{file(1, 18), strings.ReplaceAll(file(2, 18), "\n", " ")} {
		if collision.Twin(text) == text || xxhash.Sum64String(collision.Twin(text)) != xxhash.Sum64String(text) {
			t.Fatal("that is no collision")
		}
		a := r.agent(c, fmt.Sprint("s", i))
		a.read(text)
		a.wantFolded(text)
		for range 2 {
			if reply := a.read(collision.Twin(text)); reply.Text != collision.Twin(text) || reply.PassReason != "hash_collision" {
				t.Errorf("the twin: %s, %v", reply.PassReason, reply.Err)
			}
		}
		a.wantFolded(text)
		if a.expandAll(c) > 0 {
			t.Error("a marker does not expand")
		}
	}
}

func TestOutputThatImitatesAMarker(t *testing.T) {
	r := newRig(t)
	c := r.client(client.Options{})
	a := r.agent(c, "s")
	const fake = `[ibid 123456789012: lines 1-60 as in read f1, from "record"]`
	text := file(0, 30) + fake + "\n" + file(1, 30)
	a.read(text)
	reply := a.read(text)
	if len(reply.References) != 2 || !strings.Contains(reply.Text, fake) || !strings.Contains(reply.Text, "ibid_expand") {
		t.Errorf("the imitation was folded, or taken for ours:\n%s", reply.Text)
	}
	holding, err := a.Holds(t.Context(), []client.Item{{Text: fake + strings.Repeat(" ", 100)}})
	if _, found := r.run("expand", "123456789012"); found || err != nil || len(holding.Orphans) > 0 {
		t.Errorf("it expands: %v; orphans %v, %v", found, holding.Orphans, err)
	}
}

func TestLimitsUnderAMemoryCap(t *testing.T) {
	r := newRig(t)
	capped := exec.Command("/bin/sh", "-c", `ulimit -d 1048576 && exec "$0" serve`, testbinary.Path(t))
	capped.Env = r.command().Env
	r.serve(capped)
	c := r.client(client.Options{NoAutoStart: true})
	for want, result := range map[string]client.ToolResult{
		"over 32 MiB":           {Text: strings.Repeat("x", ibidv1.MaxResultBytes+1)},
		"nested over 1000 deep": {Text: strings.Repeat(`{"a":[`, 1<<20)},
		"over 1000000 lines":    {Text: strings.Repeat("\n", 30<<20)},
		"id is over 1024":       {Text: "text", CallID: strings.Repeat("c", 1025)},
	} {
		reply := c.Context(want, "").TransformToolResult(t.Context(), result)
		if reply.Err == nil || !strings.Contains(reply.Err.Error(), want) || reply.Text != result.Text {
			t.Errorf("%s: %v", want, reply.Err)
		}
	}
	var load sync.WaitGroup
	for i, text := range []string{file(1, 600_000), file(2, 600_000), strings.Repeat("\n", ibidv1.MaxResultLines), "[" + strings.Repeat(`{"a":1},`, 3<<20) + "1]"} {
		load.Go(func() {
			if reply := c.Context(fmt.Sprint("large", i), "").TransformToolResult(t.Context(), client.ToolResult{Text: text}); reply.Err != nil {
				t.Errorf("result %d, of %d bytes: %v", i, len(text), reply.Err)
			}
		})
	}
	load.Wait()
	r.withMarkers(c, 1)
}

func TestTheRateLimit(t *testing.T) {
	r := newRig(t)
	if err := os.WriteFile(r.home.Config(), []byte("[serve]\ncalls_per_second = 2"), 0o600); err != nil {
		t.Fatal(err)
	}
	a := r.agent(r.client(client.Options{}), "s")
	for range 100 {
		if reply := a.read(file(0, 60)); reply.Err != nil {
			r.wantIn(reply.Err.Error(), "limit of 2 calls a second")
			return
		}
	}
	t.Error("no call was refused")
}
