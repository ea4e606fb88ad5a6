package proxy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/proxy"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

// received is what the upstream got.
type received struct {
	uri, body string
	header    http.Header
}

// rig is a proxy between a real service and a scripted upstream.
type rig struct {
	*testing.T
	url, log string
	upstream *httptest.Server
	client   *client.Client
	service  *line
	got      chan received
}

// line leads to the service, unless it is told to panic.
type line struct {
	grpc.ClientConnInterface
	panics bool
}

func (l *line) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if l.panics {
		panic("a bug")
	}
	return l.ClientConnInterface.Invoke(ctx, method, request, reply, options...)
}

func newRig(t *testing.T, options client.Options, reply http.HandlerFunc) *rig {
	r := &rig{T: t, got: make(chan received, 16), log: filepath.Join(t.TempDir(), "log")}
	r.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.got <- received{request.RequestURI, string(body), request.Header}
		if reply != nil {
			reply(w, request)
		}
	}))
	t.Cleanup(r.upstream.Close)
	r.service = &line{ClientConnInterface: server.New(memstore.New(), server.Options{}).Conn()}
	options.Conn = r.service
	options.Timeout = time.Minute
	r.client = must(client.New(options))
	file := must(os.Create(r.log))
	t.Cleanup(func() { file.Close() })
	routes := []setup.Route{{Upstream: r.upstream.URL}}
	front := httptest.NewServer(must(proxy.New(r.client, routes, proxy.Network(), log.New(file, "", 0))))
	t.Cleanup(front.Close)
	r.url = front.URL
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open sends a request with these pairs of a header's name and value, and no others.
func (r *rig) open(method, path, body string, headers ...string) *http.Response {
	request := must(http.NewRequestWithContext(r.Context(), method, r.url+path, strings.NewReader(body)))
	request.Header.Set("User-Agent", "")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply := must(proxy.Network().RoundTrip(request))
	r.Cleanup(func() { reply.Body.Close() })
	return reply
}

func (r *rig) post(path, body string, headers ...string) (status int, text string) {
	reply := r.open(http.MethodPost, path, body, headers...)
	return reply.StatusCode, string(must(io.ReadAll(reply.Body)))
}

// forwarded posts a request, and returns what the upstream got.
func (r *rig) forwarded(body string, headers ...string) received {
	r.Helper()
	status, text := r.post(messages, body, headers...)
	if len(r.got) != 1 {
		r.Fatalf("the upstream got %d requests, and the host %d %s", len(r.got), status, text)
	}
	return <-r.got
}

func listing() string {
	var text strings.Builder
	for i := range 60 {
		fmt.Fprintf(&text, "berth %d of the harbour holds %d casks of salted fish\n", i, i*37%101)
	}
	return text.String()
}

// conversation is a request in Anthropic's form, with a call for each result.
func conversation(results ...string) string {
	body := `{"model":"m",  "messages":[{"role":"user","content":"Look."}`
	for i, text := range results {
		body += fmt.Sprintf(`,{"role":"assistant","content":[`+
			`{"type":"tool_use","id":"c%d","name":"read","input":{"path":"f%[1]d.txt"}}]},`+
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c%[1]d","content":%s}]}`,
			i, must(json.Marshal(text)))
	}
	return body + "]}"
}

// repeat has a new result that repeats the one before.
var repeat = conversation(listing(), listing())
