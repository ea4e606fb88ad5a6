//go:build faults

package faulttest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
)

// mount puts a small file system of its own under the home, or changes that one.
func (r rig) mount(flags uintptr, options string) {
	r.Helper()
	err := syscall.Mount("tmpfs", string(r.home), "tmpfs", flags, options)
	// A service that has stopped keeps its log open until its process has gone.
	for try := 0; errors.Is(err, syscall.EBUSY) && try < 200; try++ {
		time.Sleep(50 * time.Millisecond)
		err = syscall.Mount("tmpfs", string(r.home), "tmpfs", flags, options)
	}
	if err != nil {
		r.Fatalf("mount: %v: run these tests through scripts/test-faults", err)
	}
	if flags&syscall.MS_REMOUNT == 0 {
		r.Cleanup(func() {
			r.run("stop")
			_ = syscall.Unmount(string(r.home), syscall.MNT_DETACH)
		})
	}
}

// withMarkers returns an agent that has a marker for each of a few files.
func (r rig) withMarkers(c *client.Client, files int) *agent {
	a := r.agent(c, "s")
	for seed := range files {
		a.read(file(seed, 60))
		a.wantFolded(file(seed, 60))
	}
	return a
}

func TestAFullDisk(t *testing.T) {
	r := newRig(t)
	r.mount(0, "size=1m,mode=700")
	c := r.client(client.Options{})
	a := r.withMarkers(c, 2)
	filler, _ := os.Create(r.home.Path("filler"))
	for err := error(nil); err == nil; {
		_, err = filler.Write(make([]byte, 4096))
	}
	filler.Close()
	for seed := 10; ; seed++ {
		if reply := a.read(file(seed, 300)); reply.Err != nil || reply.PassReason == "store_full" {
			break
		} else if seed > 100 {
			t.Fatal("the disk never filled")
		}
	}
	// The audit fails if this loss is forgotten.
	a.compact()
	for seed := range 100 {
		a.read(file(seed%2, 60) + file(1000+seed, seed))
	}
	if failed := a.expandAll(c); failed > 0 {
		t.Errorf("%d markers do not expand", failed)
	}
	out, _ := r.run("doctor")
	r.wantIn(out, "full")

	r.mount(syscall.MS_REMOUNT, "size=64m")
	a.compact()
	a.read(file(5, 60))
	a.wantFolded(file(5, 60))
	r.must("check")
}

func TestAReadOnlyFolder(t *testing.T) {
	r := newRig(t)
	r.mount(0, "size=16m,mode=700")
	c := r.client(client.Options{})
	a := r.withMarkers(c, 1)
	r.must("stop")
	r.mount(syscall.MS_REMOUNT|syscall.MS_RDONLY, "")
	if reply := a.read(file(0, 60)); reply.Err == nil || reply.Text != file(0, 60) {
		t.Errorf("%+v", reply)
	}
	out, healthy := r.run("doctor")
	if r.wantIn(out, "read-only"); healthy {
		t.Error("doctor found no problem")
	}
	r.mount(syscall.MS_REMOUNT, "")
	r.must("start")
	if a.expandAll(c) > 0 || len(r.home.SetAside()) > 0 {
		t.Error("the store did not come through whole")
	}
}

// damage makes a store, stops its service, and changes its bytes.
func (r rig) damage(change func([]byte) []byte) (a *agent, c *client.Client, damaged []byte) {
	c = r.client(client.Options{})
	a = r.withMarkers(c, 12)
	if err := a.Flush(r.Context()); err != nil {
		r.Fatal(err)
	}
	r.must("stop")
	data, _ := os.ReadFile(r.home.Store())
	damaged = change(data)
	if err := os.WriteFile(r.home.Store(), damaged, 0o600); err != nil {
		r.Fatal(err)
	}
	return a, c, damaged
}

func TestABrokenFileIsSetAsideAndFoldingGoesOn(t *testing.T) {
	for name, change := range map[string]func([]byte) []byte{
		"empty":            func([]byte) []byte { return nil },
		"100 bytes":        func(data []byte) []byte { return data[:100] },
		"two pages":        func(data []byte) []byte { return data[:8192] },
		"six pages":        func(data []byte) []byte { return data[:6*4096] },
		"a meta page gone": func(data []byte) []byte { clear(data[4096:8192]); return data },
		"data pages gone":  func(data []byte) []byte { clear(data[8192:]); return data },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a, c, damaged := r.damage(change)
			if out, sound := r.run("check"); sound {
				t.Errorf("check passed: %s", out)
			}
			a.read(file(0, 60))
			a.wantFolded(file(0, 60))
			a.expandAll(c)
			if aside := r.home.SetAside(); len(aside) != 1 {
				t.Fatalf("set aside: %v", aside)
			} else if kept, _ := os.ReadFile(aside[0]); !bytes.Equal(kept, damaged) {
				t.Error("the file was changed before it was set aside")
			}
			r.wantIn(r.must("doctor"), "a damaged store was set aside")
		})
	}
}

func TestAFlippedBitNeverGivesWrongText(t *testing.T) {
	noticed := 0
	for seed := range 25 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newRig(t), rand.New(rand.NewPCG(uint64(seed), 1))
			a, c, _ := r.damage(func(data []byte) []byte {
				for flips := 0; flips <= seed; {
					if at := random.IntN(len(data)); data[at] != 0 {
						data[at] ^= 1 << random.IntN(8)
						flips++
					}
				}
				return data
			})
			_, sound := r.run("check")
			if failed := a.expandAll(c); failed > 0 {
				if noticed++; sound {
					t.Errorf("%d markers do not expand, and check passed", failed)
				}
			}
			for seed := range 12 {
				a.read(file(seed, 60))
			}
			a.expandAll(c)
		})
	}
	if noticed == 0 {
		t.Error("no flip hit a marker's text, so this proves nothing")
	}
}

func TestAtTheSizeCapFoldingStopsAndMarkersStay(t *testing.T) {
	r := newRig(t)
	if err := os.WriteFile(r.home.Config(), []byte("[store]\nmax_megabytes = 1"), 0o600); err != nil {
		t.Fatal(err)
	}
	c := r.client(client.Options{})
	a := r.withMarkers(c, 3)
	for seed := 10; a.read(file(0, 60)+file(seed, 2000)).PassReason != "store_full"; seed++ {
		if seed > 100 {
			t.Fatal("the cap was never reached")
		}
	}
	if failed := a.expandAll(c); failed > 0 {
		t.Errorf("%d markers do not expand", failed)
	}
}
