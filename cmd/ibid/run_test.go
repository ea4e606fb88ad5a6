//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/ibid/ibid/internal/testing/testbinary"
)

const sh = "/bin/sh"

func TestRunExitsAsItsCommandDid(t *testing.T) {
	s := newShell(t)
	temporary := t.TempDir()
	s.env = []string{"TMPDIR=" + temporary}
	got := s.run("typed\n", "run", sh, "-c", `read line; echo "$line $1"; echo oops >&2; exit 3`, "sh", "--help")
	if got != (outcome{"typed --help\n", "oops\n", 3}) {
		t.Errorf("got %+v", got)
	}
	if got := s.run("", "run", "--", sh, "-c", "kill -KILL $$"); got != (outcome{exit: 137}) {
		t.Errorf("for a killed command, got %+v", got)
	}
	if got := s.run("", "run", "--", "absent"); got.exit != 127 || !strings.Contains(got.stderr, "absent") {
		t.Errorf("for an absent command, got %+v", got)
	}
	wantAll(t, s.fails("run"), "name the command")
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

// trapping says which signals it gets, and ends with status 9 at a TERM.
const trapping = `trap 'echo int' INT; trap 'echo usr1' USR1; trap 'echo term; exit 9' TERM
echo ready; while :; do /bin/sleep 0.05; done`

func nextLine(lines *bufio.Reader) string {
	line, _ := lines.ReadString('\n')
	return strings.TrimSpace(strings.ReplaceAll(line, "^C", ""))
}

func TestRunPassesSignalsOn(t *testing.T) {
	command := newShell(t).command("run", sh, "-c", trapping)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(out)
	said := nextLine(lines)
	for _, signal := range []os.Signal{syscall.SIGUSR1, syscall.SIGTERM} {
		_ = command.Process.Signal(signal)
		said += " " + nextLine(lines)
	}
	if err := command.Wait(); said != "ready usr1 term" || command.ProcessState.ExitCode() != 9 {
		t.Errorf("it said %q, and ended with %v", said, err)
	}
}

func TestRunLeavesCtrlCToTheTerminal(t *testing.T) {
	command := newShell(t).command("run", sh, "-c", "test -t 0 || exit; "+trapping)
	screen, err := pty.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	lines := bufio.NewReader(screen)
	said := nextLine(lines)
	// This is ibid's copy of a Ctrl-C. Passing it on would give the command two.
	_ = command.Process.Signal(syscall.SIGINT)
	_ = command.Process.Signal(syscall.SIGUSR1)
	said += " " + nextLine(lines)
	_ = command.Process.Signal(syscall.SIGTERM)
	said += " " + nextLine(lines)
	if err := command.Wait(); said != "ready usr1 term" || command.ProcessState.ExitCode() != 9 {
		t.Errorf("it said %q, and ended with %v", said, err)
	}
}

func TestRunSetsOnlyTheVariablesThatKeepTheUpstream(t *testing.T) {
	s := newShell(t)
	s.env = []string{"OPENAI_API_BASE=http://127.0.0.1:1/v1", "https_proxy=http://127.0.0.1:1", "no_proxy=inside.test"}
	const show = `echo "$ANTHROPIC_BASE_URL $GOOGLE_GEMINI_BASE_URL $OPENAI_API_BASE [$OPENAI_BASE_URL] $NO_PROXY"`
	got := s.ok("", "run", sh, "-c", show+`; "$1" run /bin/sh -c "$2"`, "sh", testbinary.Path(t), show)
	outer, inner, _ := strings.Cut(got, "\n")
	base, _, _ := strings.Cut(outer, "/anthropic ")
	want := base + "/anthropic " + base + "/gemini " + base + "/openai_api_base [] inside.test,127.0.0.1"
	if outer != want || !strings.HasPrefix(base, "http://127.0.0.1:") || !strings.HasPrefix(inner, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestRunRelaysToTheUsersUpstreamAndDoctorSeesItsReplies(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/mine/v1/messages" {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, `{"usage":{"input_tokens":4321},"input_transformations":[{"type":"thinking_dropped"}]}`)
	}))
	defer upstream.Close()
	s := newShell(t)
	s.env = []string{"ANTHROPIC_BASE_URL=" + upstream.URL + "/mine", "IBID_TIMEOUT_MS=60000"}
	command := s.command("run", sh, "-c", `echo "$ANTHROPIC_BASE_URL"; read wait; exit 0`)
	var screen strings.Builder
	command.Stderr = &screen
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	base := nextLine(bufio.NewReader(out))
	for path, want := range map[string]int{"/v1/messages": http.StatusOK, "/broken": http.StatusBadGateway} {
		body := strings.NewReader(`{"messages":[{"role":"user","content":"Hello."}]}`)
		reply, err := http.Post(base+path+"?key=hunter2", "application/json", body)
		if err != nil || reply.StatusCode != want {
			t.Fatalf("%s: %v, %v", path, reply, err)
		}
		_, _ = io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
	in.Close()
	if err := command.Wait(); err != nil || screen.Len() > 0 {
		t.Errorf("it ended with %v, and wrote %q", err, &screen)
	}
	log := s.home + "/service.log"
	if text := readFile(t, log); !strings.Contains(text, "got no reply") || strings.Contains(text, "hunter2") {
		t.Errorf("the log has %q", text)
	}
	// The home's cleanup takes any line in the log for a fault.
	_ = os.Truncate(log, 0)
	wantAll(t, s.ok("", "report", "--full"), "Billed by the provider", "4,321")
	wantAll(t, s.ok("", "doctor"), "in 1 of 1 relayed requests the provider refused or dropped thinking")
}

func TestProxyNamesMistakesAndNoKey(t *testing.T) {
	s := newShell(t)
	wantAll(t, s.fails("proxy", "--upstream", ""), "http[s]://HOST")
	wantAll(t, s.fails("proxy", "--route", "mine"), "NAME=URL")
	wantAll(t, s.fails("proxy", "--listen", "0.0.0.0:0", "--upstream", "http://127.0.0.1:1"), "only on loopback")
	if got := s.fails("proxy", "--route", "mine=ftp://me:hunter2@files.test"); strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}
