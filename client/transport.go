package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/ibid/ibid/internal/llm/exchange"
	"github.com/ibid/ibid/internal/llm/wire"
)

const (
	// maxPresize bounds what is set aside for a body on the word of its Content-Length.
	maxPresize = 32 << 20
	// largeBody is the size from which requests take turns to be rewritten.
	largeBody = 256 << 10
)

var (
	errUnknownRequest = errors.New("its method or path is not one that ibid can read")
	errSigned         = errors.New("it has an AWS signature, which any change would void")
)

// bodyHeaders describe the bytes of a body, and are wrong for a rewritten one.
var bodyHeaders = []string{
	"Content-Encoding", "Content-Length", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest",
}

// Transport is an [http.RoundTripper] that passes each request to a model through
// [Client.TransformRequest]. Give it to a provider's SDK as its HTTP client's transport. It also tells
// the service what each reply says was billed.
//
// The header X-Session-Id names a request's session, if it has one. A request that is not
// understood goes as it is. Under redaction it is answered with status 400 instead, unless it has no body.
// So is one that begins a user's turn while a budget refuses prompts.
type Transport struct {
	// Relayed is as in [Request].
	Relayed bool

	client *Client
	base   http.RoundTripper
	// working has a place for each request that is being rewritten.
	working chan struct{}
}

// Transport returns a transport that sends through base, or through [http.DefaultTransport] if that is nil.
func (c *Client) Transport(base http.RoundTripper) *Transport {
	if base == nil {
		base = http.DefaultTransport
	}
	return &Transport{client: c, base: base, working: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// RoundTrip sends the rewritten request, and returns the reply as it comes.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case request.Body == nil || request.Body == http.NoBody:
		return t.base.RoundTrip(request)
	case request.Method != http.MethodPost || !wire.Knows(request.URL.Path):
		return t.sendUnread(request, errUnknownRequest)
	case exchange.IsSigned(request):
		return t.sendUnread(request, errSigned)
	}
	original, err := readBody(request)
	if err != nil {
		return nil, fmt.Errorf("read the request's body: %w", err)
	}
	outgoing := request.Clone(request.Context())
	setBody(outgoing, original)
	plain, err := exchange.Decode(exchange.Encoding(request.Header), original)
	if err != nil {
		return t.sendUnread(outgoing, fmt.Errorf("its body cannot be decompressed: %w", err))
	}
	rewritten, outcome := t.transform(request, plain)
	if outcome.BlockReason != "" {
		return errorReply(request, outcome.BlockReason), nil
	}
	if outcome.Withheld {
		return withheldReply(request, outcome.Err), nil
	}
	if !bytes.Equal(rewritten, plain) {
		setBody(outgoing, rewritten)
		for _, name := range bodyHeaders {
			outgoing.Header.Del(name)
		}
	}
	reply, err := t.base.RoundTrip(outgoing)
	if err == nil {
		outcome.relayed = t.Relayed
		t.client.watchUsage(request, outcome, reply)
	}
	return reply, err
}

// transform survives a panic, since a fault of ibid's must not cost the caller its request.
func (t *Transport) transform(request *http.Request, body []byte) (rewritten []byte, outcome Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			rewritten = body
			outcome = Outcome{Err: fmt.Errorf("a fault in ibid: %v", cause), Withheld: t.client.failsClosed()}
			t.client.noteMiss(outcome.Err)
		}
	}()
	defer t.awaitTurn(len(body))()
	session, agent := exchange.Reader(request.Header)
	return t.client.TransformRequest(request.Context(), Request{
		Session: session, Context: agent, Path: request.URL.Path, Body: body, Relayed: t.Relayed,
	})
}

// awaitTurn keeps more large requests than there are cores from being rewritten at once, which
// would only take more memory. It does not wait long, so that a stuck one holds up no other.
func (t *Transport) awaitTurn(size int) (done func()) {
	if size < largeBody {
		return func() {}
	}
	select {
	case t.working <- struct{}{}:
		return func() { <-t.working }
	case <-time.After(t.client.timeout / 2):
		return func() {}
	}
}

// sendUnread sends a request that ibid cannot read, unless redaction is on.
func (t *Transport) sendUnread(request *http.Request, why error) (*http.Response, error) {
	if !t.client.redactsNow(request.Context()) {
		return t.base.RoundTrip(request)
	}
	request.Body.Close()
	return withheldReply(request, why), nil
}

func readBody(request *http.Request) ([]byte, error) {
	defer request.Body.Close()
	var body bytes.Buffer
	body.Grow(int(min(max(request.ContentLength, 0), maxPresize)) + bytes.MinRead)
	_, err := body.ReadFrom(request.Body)
	return body.Bytes(), err
}

// setBody also sets GetBody, with which the base transport repeats a request on a new connection.
func setBody(request *http.Request, body []byte) {
	request.GetBody = func() (io.ReadCloser, error) {
		if len(body) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	request.Body, _ = request.GetBody() // it cannot fail
	request.ContentLength = int64(len(body))
	request.TransferEncoding = nil
}

func withheldReply(request *http.Request, why error) *http.Response {
	return errorReply(request, fmt.Sprintf(
		"ibid did not send this request, because redaction is on and could not be done: %v. Run: ibid doctor", why))
}

// errorReply has status 400, which hosts show at once. They retry a 429 or 5xx for minutes,
// and take a 401 or 403 for a lapsed login.
func errorReply(request *http.Request, message string) *http.Response {
	const status = http.StatusBadRequest
	body := wire.ErrorBody(request.URL.Path, status, message)
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", status, http.StatusText(status)),
		StatusCode:    status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        http.Header{"Content-Type": {"application/json"}},
		Body:          io.NopCloser(bytes.NewReader(body)),
		ContentLength: int64(len(body)),
		Request:       request,
	}
}
