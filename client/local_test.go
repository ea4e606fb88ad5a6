//go:build unix

package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

// onDemand also makes the test parallel.
func onDemand(t *testing.T) client.Options {
	t.Parallel()
	return client.Options{Home: testbinary.Home(t), Binary: testbinary.Path(t)}
}

// pidOf starts the service if need be.
func pidOf(t *testing.T, c *client.Client) int {
	t.Helper()
	status, err := c.Status(t.Context())
	if err != nil || status.GetPid() == 0 {
		t.Fatalf("got %v, %v", status, err)
	}
	return int(status.GetPid())
}

func signal(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func kill(t *testing.T, pid int) {
	t.Helper()
	signal(t, pid, syscall.SIGKILL)
	for deadline := time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the service did not end")
		}
	}
}

func TestItFailsOpenWithoutAService(t *testing.T) {
	good := onDemand(t)
	damaged := testbinary.Home(t)
	if err := os.Mkdir(filepath.Join(damaged, "ibid.db"), 0o700); err != nil {
		t.Fatal(err)
	}
	for cause, options := range map[string]client.Options{
		"nothing answers":       {Home: good.Home, NoAutoStart: true},
		"find the ibid program": {Home: good.Home, Binary: filepath.Join(good.Home, "absent")},
		"ibid.db":               {Home: damaged, Binary: good.Binary},
	} {
		err := wantFailedOpen(t, newReader(t, options), readOf("a", stock))
		if !errors.Is(err, client.ErrUnavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestItFailsOpenWhenTheServiceHangs(t *testing.T) {
	options := onDemand(t)
	patient := newClient(t, options)
	pid := pidOf(t, patient)
	signal(t, pid, syscall.SIGSTOP)
	defer signal(t, pid, syscall.SIGCONT)

	const generous = 10 * time.Second
	options.Timeout = 100 * time.Millisecond
	began := time.Now()
	if err := wantFailedOpen(t, newReader(t, options), readOf("a", stock)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while connecting: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), options.Timeout)
	defer cancel()
	if reply := patient.Context("s", "").TransformToolResult(ctx, readOf("b", stock)); reply.Text != stock || !errors.Is(reply.Err, context.DeadlineExceeded) {
		t.Errorf("when connected: %.80q, %v", reply.Text, reply.Err)
	}
	if took := time.Since(began); took > generous {
		t.Errorf("two deadlines of %v took %v", options.Timeout, took)
	}
}

func TestAKilledServiceIsReplacedAndLosesNothing(t *testing.T) {
	options := onDemand(t)
	c := newClient(t, options)
	wantWhole(t, c.Context("s", ""), readOf("a", stock))
	reference := wantFolded(t, c.Context("s", ""), readOf("b", stock)).References[0]
	options.NoAutoStart = true
	passive := newClient(t, options)
	kill(t, pidOf(t, passive))

	if err := wantFailedOpen(t, passive.Context("other", ""), readOf("a", stock)); !errors.Is(err, client.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	wantFolded(t, c.Context("s", ""), readOf("c", stock))
	if got, err := passive.Expand(t.Context(), reference.ID, client.Selection{}); got.Text != reference.Text {
		t.Errorf("expanded to %q, %v", got.Text, err)
	}
}

func TestAnotherProcessReportsALoss(t *testing.T) {
	options := onDemand(t)
	c := newClient(t, options)
	for _, session := range []string{"lost", "kept"} {
		wantWhole(t, c.Context(session, ""), readOf("a", stock))
	}
	pid := pidOf(t, c)
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	kill(t, pid)
	options.NoAutoStart = true
	if err := newClient(t, options).Context("lost", "").Lost(t.Context()); !errors.Is(err, client.ErrUnavailable) {
		t.Fatalf("got %v", err)
	}

	for _, step := range []struct {
		session string
		folds   bool
	}{{"kept", true}, {"lost", false}, {"lost", true}} {
		command := exec.Command(options.Binary, "transform", "--session", step.session)
		command.Env = []string{"IBID_HOME=" + options.Home}
		command.Stdin = strings.NewReader(fmt.Sprintf(`{"tool":"cat","text":%q}`, stock))
		if out, err := command.CombinedOutput(); err != nil || strings.Contains(string(out), "[ibid ") != step.folds {
			t.Errorf("%+v: got %.200s, %v", step, out, err)
		}
	}
}

func TestManyCallersShareOneServiceStartedOnDemand(t *testing.T) {
	options := onDemand(t)
	clients := []*client.Client{newClient(t, options), newClient(t, options), newClient(t, options)}
	var group sync.WaitGroup
	for i := range 18 {
		// Each context is shared by three goroutines, and each client by two contexts.
		c, name := clients[i%3], fmt.Sprint("worker", i)
		group.Go(func() {
			reader, text := c.Context("s", fmt.Sprint(i%6)), listing(name)
			first := reader.TransformToolResult(t.Context(), readOf(name+"a", text))
			second := reader.TransformToolResult(t.Context(), readOf(name+"b", text))
			if first.Err != nil || first.Text != text || len(second.References) != 1 || !strings.Contains(second.Text, name+"a.txt") {
				t.Errorf("%s: %v, then %.200q, %v", name, first.Err, second.Text, second.Err)
			}
		})
	}
	group.Wait()
	if status, err := clients[0].Status(t.Context()); status.GetMarkers() != 18 {
		t.Errorf("got %v, %v", status, err)
	}
}
