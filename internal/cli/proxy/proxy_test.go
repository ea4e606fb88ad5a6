package proxy_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/proxy"
	"github.com/ibid/ibid/internal/cli/setup"
)

const messages = "/v1/messages"

func compress(encoding, text string) string {
	if encoding == "zstd" {
		return string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil))
	}
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	must(io.WriteString(writer, text))
	writer.Close()
	return out.String()
}

func TestHeadersAndErrorsPassBothWaysWithNoneAdded(t *testing.T) {
	const refusal = "<p>prompt is too long"
	r := newRig(t, client.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
		w.Header()["X-Limit"] = []string{"1", "2"}
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		must(io.WriteString(w, refusal))
	})
	const uri = "/a%2Fb/v1/messages?beta=true&odd=%zz;x"
	reply := r.open(http.MethodPost, uri, repeat, "Anthropic-Beta", "a", "Anthropic-Beta", "b", "X-Forwarded-For", "me")
	got := <-r.got
	want := http.Header{
		"Anthropic-Beta": {"a", "b"}, "X-Forwarded-For": {"me"}, "Content-Length": {strconv.Itoa(len(got.body))},
	}
	if got.uri != uri || !reflect.DeepEqual(got.header, want) || !strings.Contains(got.body, "[ibid ") {
		t.Errorf("the upstream got %s %v %.200s", got.uri, got.header, got.body)
	}
	want = http.Header{"X-Limit": {"1", "2"}, "Content-Length": {strconv.Itoa(len(refusal))}}
	text := string(must(io.ReadAll(reply.Body)))
	if reply.StatusCode != http.StatusRequestEntityTooLarge || text != refusal || !reflect.DeepEqual(reply.Header, want) {
		t.Errorf("the host got %d %v %q", reply.StatusCode, reply.Header, text)
	}
}

func TestEachChunkArrivesBeforeTheNextIsSent(t *testing.T) {
	next := make(chan string)
	r := newRig(t, client.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "10")
		w.(http.Flusher).Flush()
		for chunk := range next {
			must(io.WriteString(w, chunk))
			w.(http.Flusher).Flush()
		}
	})
	defer close(next)
	reply := r.open(http.MethodPost, messages, repeat)
	for _, chunk := range []string{": pi", "ng\n", "\n{}"} {
		next <- chunk
		got := make([]byte, len(chunk))
		if _, err := io.ReadFull(reply.Body, got); err != nil || string(got) != chunk {
			t.Fatalf("got %q for %q: %v", got, chunk, err)
		}
	}
}

func TestACompressedRequestIsFoldedOrGoesAsItCame(t *testing.T) {
	for _, encoding := range []string{"gzip", "zstd"} {
		r := newRig(t, client.Options{}, nil)
		single := compress(encoding, conversation(listing()))
		got := r.forwarded(single, "Content-Encoding", encoding)
		if got.body != single || got.header.Get("Content-Encoding") != encoding {
			t.Errorf("%s: a request with nothing to fold was changed: %v", encoding, got.header)
		}
		got = r.forwarded(compress(encoding, repeat), "Content-Encoding", encoding, "Content-Digest", "old")
		if !json.Valid([]byte(got.body)) || !strings.Contains(got.body, "[ibid ") || len(got.header) != 1 {
			t.Errorf("%s: got %v %.200q", encoding, got.header, got.body)
		}
	}
}

func TestWhatIsNotUnderstoodPassesUnlessRedactionIsOn(t *testing.T) {
	cases := []struct{ name, method, path, encoding, body string }{
		{"path", http.MethodPost, "/v1/files", "identity", repeat},
		{"method", http.MethodPut, messages, "identity", repeat},
		{"encoding", http.MethodPost, messages, "br", repeat},
		{"broken gzip", http.MethodPost, messages, "gzip", compress("gzip", repeat)[:200]},
		{"broken JSON", http.MethodPost, messages, "identity", repeat[:len(repeat)-1]},
	}
	open, closed := newRig(t, client.Options{}, nil), newRig(t, client.Options{Redact: true}, nil)
	for _, c := range cases {
		open.open(c.method, c.path, c.body, "Content-Encoding", c.encoding)
		if got := <-open.got; got.body != c.body || got.header.Get("Content-Encoding") != c.encoding {
			t.Errorf("%s: the request was changed", c.name)
		}
		reply := closed.open(c.method, c.path, c.body, "Content-Encoding", c.encoding)
		var answer struct{ Error struct{ Message string } }
		err := json.NewDecoder(reply.Body).Decode(&answer)
		isExplained := err == nil && strings.Contains(answer.Error.Message, "redaction is on")
		if len(closed.got) > 0 || reply.StatusCode != http.StatusBadRequest || !isExplained {
			t.Fatalf("%s: under redaction, got %d %+v %v", c.name, reply.StatusCode, answer, err)
		}
	}
	if closed.open(http.MethodGet, "/v1/models", "").StatusCode != http.StatusOK {
		t.Error("a request with no body was withheld")
	}
}

func TestAFaultOfOursForwardsTheRequestUnlessRedactionIsOn(t *testing.T) {
	r := newRig(t, client.Options{}, nil)
	r.service.panics = true
	if r.forwarded(repeat).body != repeat {
		t.Error("the request was changed")
	}
	r = newRig(t, client.Options{Redact: true}, nil)
	r.service.panics = true
	if status, _ := r.post(messages, repeat); status != http.StatusBadRequest || len(r.got) > 0 {
		t.Errorf("under redaction, got status %d", status)
	}
}

func TestRefusals(t *testing.T) {
	r := newRig(t, client.Options{}, nil)
	for _, c := range []struct {
		path    string
		headers []string
		status  int
		says    string
	}{
		{messages, []string{"Origin", "null"}, 403, "loopback"},
		{messages, []string{"Sec-Fetch-Site", "cross-site"}, 403, "loopback"},
		{messages, []string{"Host", "localhost.example.test"}, 403, "loopback"},
		{"/v1/responses", []string{"Connection", "Upgrade", "Upgrade", "websocket"}, 426, "use HTTP"},
		{messages, []string{"Authorization", "AWS4-HMAC-SHA256 Credential=x"}, 400, "Bedrock API key"},
		{"/model/m/invoke?X-Amz-Algorithm=AWS4-HMAC-SHA256", nil, 400, "Bedrock API key"},
	} {
		status, text := r.post(c.path, "{}", c.headers...)
		if status != c.status || !strings.Contains(text, c.says) || len(r.got) > 0 {
			t.Fatalf("%s %v: got %d %s", c.path, c.headers, status, text)
		}
	}
	// Node's fetch sends the first, and Java's client the others.
	got := r.forwarded("{}", "Sec-Fetch-Mode", "cors", "Connection", "Upgrade", "Upgrade", "h2c")
	if got.header.Get("Upgrade") != "" {
		t.Error("the offer of an upgrade was passed on")
	}
	r.forwarded("{}", "Host", "localhost:1")
}

func TestItListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "7424"} {
		if listener, _, err := proxy.Listen(address); err == nil {
			listener.Close()
			t.Errorf("it listened on %s", address)
		}
	}
	listener, url, err := proxy.Listen(":0")
	if err != nil || !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatal(url, err)
	}
	listener.Close()
}

func TestADeadUpstreamIsNamedWithoutACredential(t *testing.T) {
	r := newRig(t, client.Options{}, nil)
	r.upstream.Close()
	status, text := r.post(messages+"?key=hunter2", repeat, "Authorization", "Bearer hunter2")
	logged := string(must(os.ReadFile(r.log)))
	host := r.upstream.Listener.Addr().String()
	if status != http.StatusBadGateway || !strings.Contains(text, host) || !strings.Contains(logged, host) {
		t.Errorf("got %d %s, and the log %q", status, text, logged)
	}
	if strings.Contains(text+logged, "hunter2") {
		t.Errorf("the key is in %s%s", text, logged)
	}
}

// nowhere notes a request's URL and login, and dials nothing.
type nowhere struct{ url, authorization string }

func (n *nowhere) RoundTrip(request *http.Request) (*http.Response, error) {
	n.url, n.authorization = request.URL.String(), request.Header.Get("Authorization")
	return nil, errors.New("not sent")
}

func TestOnlyTheRoutesSayWhereARequestGoes(t *testing.T) {
	host := setup.Description{Relay: &setup.Relay{Routes: []setup.Route{
		{Name: "two", Upstream: "https://keys.test/v1/", Logins: []setup.Login{
			{Header: "Account-ID", Upstream: "https://plans.test/api"},
		}},
		{Name: "own", Upstream: "https://me:pw@gateway.test/llm?version=1"},
	}}}
	c := newRig(t, client.Options{}, nil).client
	for _, want := range []struct{ path, header, url, authorization string }{
		{"/anthropic/v1/messages?beta=true", "", "https://api.anthropic.com/v1/messages?beta=true", ""},
		{"/openai/responses", "Account-ID", "https://api.openai.com/v1/responses", ""},
		{"/gemini/v1beta/models", "", "https://generativelanguage.googleapis.com/v1beta/models", ""},
		{"/two/responses", "X-Forwarded-Host", "https://keys.test/v1/responses", ""},
		{"/two/responses", "Account-ID", "https://plans.test/api/responses", ""},
		{"/two//other.test/x", "", "https://keys.test/v1//other.test/x", ""},
		{"/own/x?a=b", "", "https://me:pw@gateway.test/llm/x?version=1&a=b", "Basic bWU6cHc="},
		{"/v1/messages", "", "", ""},
		{"/twofold/responses", "", "", ""},
	} {
		var got nowhere
		handler := must(proxy.New(c, proxy.DefaultRoutes([]setup.Description{host}), &got, log.New(io.Discard, "", 0)))
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1"+want.path, nil)
		request.Header.Set(want.header, "other.test")
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		if got != (nowhere{want.url, want.authorization}) || (want.url == "") != (reply.Code == http.StatusNotFound) {
			t.Errorf("%s with %q went to %v, status %d", want.path, want.header, got, reply.Code)
		}
	}
}
