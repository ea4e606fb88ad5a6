//go:build fleet

package fleettest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/testing/testrequest"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	wholeReply    = `{"usage":{"input_tokens":10,"cache_creation_input_tokens":1000,"output_tokens":5}}`
	streamedReply = "event: message_start\n" +
		`data: {"message":{"usage":{"input_tokens":10,"cache_read_input_tokens":1000,"output_tokens":1}}}` + "\n\n" +
		`data: {"usage":{"input_tokens":null,"output_tokens":7}}` + "\n\n"
)

func TestGatewayExample(t *testing.T) {
	t.Parallel()
	replies, received := make(chan string, 2), make(chan string, 8)
	replies <- wholeReply
	replies <- streamedReply
	close(replies)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- fmt.Sprint(r.Header, string(body))
		fmt.Fprint(w, <-replies)
	}))
	defer provider.Close()
	m := newMachine(t, "")
	m.configure("[budget]\nday_billed_tokens = 2000\naction = 'refuse'\n")
	s, port := m.serve(), FreePort(t)
	command := exec.Command("python3", "-B", "../../../examples/gateway/gateway.py", port, provider.URL)
	command.Env = []string{"IBID_ADDRESS=http://" + s.address}
	Start(t, command, filepath.Join(t.TempDir(), "log")).Await(t, func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err == nil {
			conn.Close()
		}
		return err
	})
	// The gateway ends a reply only after it has reported the usage.
	want := func(token string, body []byte, status int, part string) {
		t.Helper()
		request, err := http.NewRequest(http.MethodPost, "http://127.0.0.1:"+port+testrequest.Path, bytes.NewReader(body))
		Must(t, err)
		request.Header = http.Header{"X-Ibid-Token": {token}, "X-Api-Key": {"the provider's key"}}
		if code, reply := fetch(t, request); code != status || !strings.Contains(reply, part) {
			t.Fatalf("got %d %q, want %d with %q", code, reply, status, part)
		}
	}

	text := testrequest.File("alpha")
	requests := testrequest.Conversation(text)
	want(token, requests[0], http.StatusOK, wholeReply)
	want(token, requests[1], http.StatusOK, streamedReply)
	first, second := <-received, <-received
	ids := marker.IDs(second)
	if !strings.HasSuffix(first, string(requests[0])) || len(ids) != 1 || !strings.Contains(second, "provider's key") || strings.Contains(second, token) {
		t.Fatalf("the provider got\n%s\n%s", first, second)
	}
	if got := s.ask("expand", ids[0]); got != text {
		t.Errorf("the marker stands for %q", got)
	}
	var got report.Report
	Must(t, json.Unmarshal([]byte(s.ask("report", "--json")), &got))
	if got.Sessions != 1 || got.Billed.Tokens() != 2032 || got.Billed.Output != 12 || got.Figures.RecordedCalls != 2 || got.Figures.Cost.Saved <= 0 {
		t.Errorf("the report has %+v", got.Totals)
	}

	want(token, testrequest.Body("gpt-5"), http.StatusBadRequest, "ibid refused this prompt")
	want("another token", requests[1], http.StatusUnauthorized, "ibid did not take")
	want(token, []byte("{"), http.StatusBadRequest, "must be JSON")
	s.Kill()
	want(token, requests[1], http.StatusServiceUnavailable, "ibid did not take")
	if len(received) > 0 {
		t.Errorf("a refused request reached the provider: %s", <-received)
	}
}
