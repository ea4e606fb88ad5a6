//go:build unix

package main

import (
	"bufio"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/internal/testing/testcert"
)

// shared is the real program serving two tenants on a port of loopback.
type shared struct {
	shell
	process *exec.Cmd
	url, ca string
	tokens  map[string]string
	web     *http.Client
}

// newShared adds limits to the second tenant's entry.
func newShared(t *testing.T, secure bool, limits string) shared {
	s := shared{shell: newShell(t), tokens: map[string]string{}, web: &http.Client{Transport: &http.Transport{}}, url: "http://"}
	text := fmt.Sprintf("[serve]\ndrain = '2s'\nmetrics_token_sha256 = %q\n", config.DigestOf("operator"))
	for _, name := range []string{"a", "b"} {
		made := s.run("", "token", name)
		text, s.tokens[name] = text+made.stdout, strings.TrimSpace(strings.TrimPrefix(made.stderr, "IBID_TOKEN="))
	}
	if err := os.WriteFile(filepath.Join(s.home, "config.toml"), []byte(text+limits), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"serve", "--listen", "127.0.0.1:0"}
	if secure {
		cert, key := testcert.Files(t)
		pem, _ := os.ReadFile(cert)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(pem)
		s.web.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
		args, s.ca, s.url = append(args, "--tls-cert", cert, "--tls-key", key), cert, "https://"
	}
	s.process = s.command(args...)
	log, _ := s.process.StderrPipe()
	if err := s.process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.process.Wait() })
	first, _ := bufio.NewReader(log).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, log) }()
	s.url += decode[struct{ Address string }](t, first).Address
	return s
}

// as runs a command on another machine, so to speak.
func (s shared) as(token, input string, args ...string) outcome {
	var stdout, stderr strings.Builder
	command := s.command(args...)
	command.Env = []string{"IBID_HOME=" + testbinary.Home(s.t), "IBID_ADDRESS=" + s.url, "IBID_TOKEN=" + token, "IBID_CA=" + s.ca}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	_ = command.Run()
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (s shared) request(method, path, token string) (int, string) {
	request, _ := http.NewRequest(method, s.url+path, strings.NewReader("{}"))
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.web.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func sameSessionResult(tool string) string {
	line, _ := json.Marshal(map[string]string{"session": "s", "tool": tool, "text": listing(40)})
	return string(line) + "\n"
}

func TestATenantCannotReadExpandCountOrDetectAnothersText(t *testing.T) {
	s := newShared(t, true, "")
	a, b := s.tokens["a"], s.tokens["b"]
	id := answers(t, s.as(a, sameSessionResult("read")+sameSessionResult("cat"), "transform", "--refs").stdout, 2)[1].Refs[0].ID
	if got := s.as(a, "", "expand", id); got.stdout != listing(40) {
		t.Errorf("its own marker: %+v", got)
	}
	theirs, nobodys := s.as(b, "", "expand", id), s.as(b, "", "expand", "123456789012")
	if theirs.exit != 1 || strings.ReplaceAll(theirs.stderr, id, "123456789012") != nobodys.stderr {
		t.Errorf("another tenant's id gave %+v, and an unknown one %+v", theirs, nobodys)
	}
	if got := decode[state](t, s.as(b, "", "status", "--json").stdout); got.Chunks+got.LogicalBytes != 0 {
		t.Errorf("b counts a's text: %+v", got)
	}
	for _, args := range [][]string{{"report", "s"}, {"forget", "s"}} {
		if got := s.as(b, "", args...); got.exit != 1 {
			t.Errorf("b's %v: %+v", args, got)
		}
	}
	if answers(t, s.as(b, sameSessionResult("read"), "transform").stdout, 1)[0].folded() {
		t.Error("b's result was folded against a's")
	}
	if got := decode[state](t, s.as(b, "", "status", "--json").stdout); got.Chunks == 0 {
		t.Error("b can tell that its text was already stored")
	}
	if s.as(b, "", "forget", "--all"); s.as(a, "", "expand", id).stdout != listing(40) {
		t.Error("b's forget took a's text")
	}
}

func TestEveryRouteButHealthNeedsItsToken(t *testing.T) {
	s := newShared(t, false, "")
	const status = "/ibid.v1.IbidService/GetStatus"
	s.as(s.tokens["a"], sameSessionResult("read")+sameSessionResult("cat"), "transform")
	for _, c := range []struct {
		method, path, token string
		code                int
		has                 string
	}{
		{"POST", status, "", 401, "bearer token"},
		{"POST", status, "wrong", 401, "bearer token"},
		{"POST", status, "operator", 401, "bearer token"},
		{"POST", status, string(config.DigestOf(s.tokens["a"])), 401, "bearer token"},
		{"POST", status, s.tokens["a"], 200, `"chunks"`},
		{"POST", "/ibid.v1.IbidService/Stop", s.tokens["a"], 403, "own machine"},
		{"POST", "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", "", 401, "bearer token"},
		{"GET", "/readyz", "", 200, "ready"},
		{"GET", "/metrics", "", 401, "token"},
		{"GET", "/metrics", s.tokens["a"], 401, "token"},
		{"GET", "/metrics", "operator", 200, `ibid_calls_total{code="OK",method="TransformToolResult"} 2`},
		{"GET", "/metrics", "operator", 200, `ibid_pass_through_total{reason="no_repeat"} 1`},
		{"GET", "/metrics", "operator", 200, `ibid_stage_tokens_total{side="out",stage="dedup"}`},
	} {
		if code, body := s.request(c.method, c.path, c.token); code != c.code || !strings.Contains(body, c.has) {
			t.Errorf("%s with %.8q: %d %.200s", c.path, c.token, code, body)
		}
	}
	for _, token := range []string{"", "wrong"} {
		got := s.as(token, sameSessionResult("again"), "transform")
		if answers(t, got.stdout, 1)[0].Text != listing(40) || !strings.Contains(got.stderr, "IBID_TOKEN") {
			t.Errorf("over gRPC with %q: %+v", token, got)
		}
	}
}

func TestPlainTextStaysOnLoopback(t *testing.T) {
	s := newShell(t)
	if got := s.fails("serve", "--listen", "127.0.0.1:0"); !strings.Contains(got, "needs a tenant") {
		t.Errorf("with no tenant: %s", got)
	}
	if err := os.WriteFile(filepath.Join(s.home, "config.toml"), []byte(s.run("", "token", "a").stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	// Both are refused before any socket is opened.
	for _, address := range []string{":0", "0.0.0.0:0"} {
		if got := s.fails("serve", "--listen", address); !strings.Contains(got, "needs TLS") {
			t.Errorf("%s: %s", address, got)
		}
	}
	if _, err := client.New(client.Options{Home: s.home, Remote: client.Remote{Address: "http://ibid.invalid:1"}}); err == nil || !strings.Contains(err.Error(), "plain text") {
		t.Errorf("the client: %v", err)
	}
}

func TestAServerThatTheCADidNotSignIsRefused(t *testing.T) {
	s := newShared(t, true, "")
	s.ca, _ = testcert.Files(t)
	if got := s.as(s.tokens["a"], "", "status"); got.exit != 1 || !strings.Contains(got.stderr, "certificate") {
		t.Errorf("%+v", got)
	}
}

func (s shared) reader(tenant string) *client.Context {
	c, err := client.New(client.Options{Home: testbinary.Home(s.t), Timeout: time.Minute, Remote: client.Remote{Address: s.url, Token: s.tokens[tenant]}})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { c.Close() })
	return c.Context("s", "")
}

func TestOneTenantsRateLeavesTheOtherAlone(t *testing.T) {
	s := newShared(t, false, "calls_per_second = 1\n")
	for tenant, limited := range map[string]bool{"a": false, "b": true} {
		reader, refused := s.reader(tenant), false
		for i := 0; i < 50 && !refused; i++ {
			reply := reader.TransformToolResult(t.Context(), client.ToolResult{Text: "text"})
			refused = reply.Err != nil && strings.Contains(reply.Err.Error(), "1 calls a second") && reply.Text == "text"
		}
		if refused != limited {
			t.Errorf("%s was refused: %v", tenant, refused)
		}
	}
}

func TestATenantAtItsCapStopsFoldingAndKeepsItsMarkers(t *testing.T) {
	s := newShared(t, false, "max_megabytes = 1\n")
	reader, sent := s.reader("b"), 0
	send := func(text string) client.Reply {
		sent++
		return reader.TransformToolResult(t.Context(), client.ToolResult{Tool: fmt.Sprint("tool", sent), Text: text})
	}
	send(listing(40))
	id := send(listing(40)).References[0].ID
	noise := make([]byte, 1200<<10)
	_, _ = rand.Read(noise)
	send(fmt.Sprintf("%x", noise))
	for send(listing(41)).PassReason != "store_full" {
		if time.Sleep(100 * time.Millisecond); sent > 300 {
			t.Fatal("the cap was never reached")
		}
	}
	if got := s.as(s.tokens["b"], "", "expand", id); got.stdout != listing(40) {
		t.Errorf("an earlier marker: %+v", got)
	}
}

func TestAServiceSaysThatItIsNotReadyBeforeItStops(t *testing.T) {
	s := newShared(t, false, "")
	s.request("GET", "/readyz", "")
	if err := s.process.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	// Each request fails the test if the port has closed.
	for code := 200; code != 503; {
		code, _ = s.request("GET", "/readyz", "")
	}
	if code, body := s.request("POST", "/ibid.v1.IbidService/GetStatus", s.tokens["a"]); code != 200 {
		t.Errorf("while draining: %d %s", code, body)
	}
	if err := s.process.Wait(); err != nil {
		t.Error(err)
	}
}
