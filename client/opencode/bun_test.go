//go:build hosts

package opencode_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ibid/ibid/internal/testing/testcert"
)

// requestsInBun runs the client in OpenCode's own runtime, whose HTTP differs from Node's.
func requestsInBun(t *testing.T, host *server) {
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the proxy got %s %s", r.Method, r.RequestURI)
	}))
	defer proxy.Close()
	script, err := filepath.Abs(filepath.Join("test", "post.ts"))
	must(t, err)
	want := func(outcomes string, variables []string, paths ...string) {
		t.Helper()
		command := host.Command(host.program, append([]string{script}, paths...)...)
		command.Env = append(command.Env, "BUN_BE_BUN=1", "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL)
		command.Env = append(command.Env, variables...)
		got, err := command.CombinedOutput()
		if err != nil || !regexp.MustCompile("^"+outcomes+"$").Match(got) {
			t.Errorf("%v: got %q and %v, want %q", paths, got, err, outcomes)
		}
	}

	scripted := httptest.NewServer(http.HandlerFunc(misbehave))
	defer scripted.Close()
	want("200 500000\ntimeout\nunavailable\n307 0\n", []string{"IBID_ADDRESS=" + scripted.URL},
		"/echo", "/hang", "/break", "/redirect")

	// The body is no JSON, which the service says only to a client that it has admitted.
	const method = "/ibid.v1.IbidService/Expand"
	shared := host.ServeShared(t)
	want(`400 \d+\n`, shared.Variables(), method)
	otherCA, _ := testcert.Files(t)
	want("unavailable\n", append(shared.Variables(), "IBID_CA="+otherCA), method)
}

func misbehave(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short one shows in the echo
	switch r.URL.Path {
	case "/hang":
		<-r.Context().Done()
	case "/redirect":
		http.Redirect(w, r, "/echo", http.StatusTemporaryRedirect)
	case "/break":
		_, _ = w.Write(body)
		panic(http.ErrAbortHandler)
	default:
		_, _ = w.Write(body)
	}
}
