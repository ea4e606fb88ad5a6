//go:build faults

package faulttest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/replay/audit"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

type rig struct {
	*testing.T
	home home.Dir
}

func newRig(t *testing.T) rig { return rig{t, home.Dir(testbinary.Home(t))} }

func (r rig) command(args ...string) *exec.Cmd {
	command := exec.Command(testbinary.Path(r), args...)
	command.Env = []string{"IBID_HOME=" + string(r.home), "HOME=" + string(r.home), "IBID_TIMEOUT_MS=60000"}
	return command
}

// run returns all the output, and whether the command succeeded.
func (r rig) run(args ...string) (string, bool) {
	out, err := r.command(args...).CombinedOutput()
	return string(out), err == nil
}

func (r rig) must(args ...string) string {
	r.Helper()
	out, ok := r.run(args...)
	if !ok {
		r.Fatalf("ibid %v: %s", args, out)
	}
	return out
}

func (r rig) wantIn(text, part string) {
	r.Helper()
	if !strings.Contains(text, part) {
		r.Errorf("%q is missing from:\n%s", part, text)
	}
}

func (r rig) until(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("gave up waiting until " + what)
		}
	}
}

func (r rig) answers() bool {
	socket, _ := r.home.Socket()
	conn, err := net.Dial("unix", socket)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// serve starts command as the service, and returns how to kill it.
func (r rig) serve(command *exec.Cmd) (kill func()) {
	r.Helper()
	if err := command.Start(); err != nil {
		r.Fatal(err)
	}
	kill = func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	r.Cleanup(kill)
	r.until("the service answers", r.answers)
	return kill
}

func (r rig) client(options client.Options) *client.Client {
	r.Helper()
	options.Home, options.Binary, options.Profile = string(r.home), testbinary.Path(r), "exact"
	if options.Timeout == 0 {
		options.Timeout = time.Minute
	}
	c, err := client.New(options)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { c.Close() })
	return c
}

// file has lines that no other seed's has, and compresses poorly.
func file(seed, lines int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var text strings.Builder
	for range lines {
		fmt.Fprintf(&text, "record %016x maps to %016x\n", random.Uint64(), random.Uint64())
	}
	return text.String()
}

// agent reads files, audits every reply, and keeps the text of each marker it gets.
type agent struct {
	*testing.T
	*client.Context
	shown   audit.Context
	markers map[string]string
	calls   int
}

func (r rig) agent(c *client.Client, session string) *agent {
	return &agent{T: r.T, Context: c.Context(session, ""), markers: map[string]string{}}
}

func (a *agent) read(text string) client.Reply {
	a.calls++
	reply := a.TransformToolResult(a.T.Context(), client.ToolResult{
		Tool: "read", CallID: fmt.Sprint("c", a.calls), Arguments: fmt.Appendf(nil, `{"path":"f%d"}`, a.calls), Text: text,
	})
	if err := a.shown.Check(text, reply); err != nil {
		a.Errorf("call %d: %v", a.calls, err)
	}
	a.shown.Show(reply.Text)
	for _, reference := range reply.References {
		a.markers[reference.ID] = reference.Text
	}
	return reply
}

func (a *agent) wantFolded(text string) {
	a.Helper()
	if reply := a.read(text); len(reply.References) == 0 {
		a.Errorf("not folded: %s, %v", reply.PassReason, reply.Err)
	}
}

func (a *agent) compact() {
	a.shown = audit.Context{}
	_ = a.Lost(a.T.Context()) // the client reports it later if it must
}

// expandAll returns how many markers gave an error. None may give other text.
func (a *agent) expandAll(c *client.Client) (failed int) {
	a.Helper()
	for id, want := range a.markers {
		if got, err := c.Expand(a.T.Context(), id, client.Selection{}); err != nil {
			failed++
		} else if got.Text != want {
			a.Errorf("marker %s gave other text: %.100q", id, got.Text)
		}
	}
	return failed
}
