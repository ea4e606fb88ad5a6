// Package proxy relays a host's requests to its provider through the Go client's
// transport. It holds "ibid proxy" and "ibid run".
package proxy

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/llm/exchange"
	"github.com/ibid/ibid/internal/llm/wire"
)

const (
	// headerTime is the only limit on a host's request. A reply may take as long as it likes.
	headerTime = time.Minute
	// drainTime is how long replies in progress may go on once the proxy is told to end.
	drainTime = 5 * time.Second
	// idleConnections is enough for a host with many sub-agents at work.
	idleConnections = 32

	signedAdvice = "ibid's proxy cannot relay a request with an AWS signature, which covers its address and body. " +
		"Use a Bedrock API key, or ibid's plugin for this host: see ibid install --help"
)

// forwardingHeaders are those that httputil takes out of a request, although they are the host's own.
var forwardingHeaders = []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"}

// Proxy is the handler of the proxy's requests.
type Proxy struct {
	routes    routeTable
	transport http.RoundTripper
	log       *log.Logger
}

// New returns a proxy that rewrites through c and sends through upstream. A route with no name takes
// every path that no other does. The log gets no header, query or body.
func New(c *client.Client, routes []setup.Route, upstream http.RoundTripper, logger *log.Logger) (*Proxy, error) {
	table, err := newRouteTable(routes)
	if err != nil {
		return nil, err
	}
	transport := c.Transport(upstream)
	transport.Relayed = true
	return &Proxy{routes: table, transport: transport, log: logger}, nil
}

// Network returns a transport that adds no header to a request, and decodes no reply.
func Network() http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true
	transport.MaxIdleConnsPerHost = idleConnections
	return transport
}

// Listen opens an address on loopback, and returns its base URL too.
func Listen(address string) (net.Listener, string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, "", fmt.Errorf("the address to listen on must be HOST:PORT: %w", err)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLoopback(host) {
		return nil, "", fmt.Errorf("the proxy has no login of its own, so it listens only on loopback, not on %q", host)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, "", err
	}
	return listener, "http://" + listener.Addr().String(), nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Serve answers requests until ctx ends.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: p, ReadHeaderTimeout: headerTime, ErrorLog: p.log}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if server.Shutdown(draining) != nil {
		return server.Close()
	}
	return nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	target, isRouted := p.routes.target(request)
	switch {
	case isFromWebPage(request):
		answer(w, request, http.StatusForbidden, "ibid's proxy answers only programs that call it by a loopback address")
	case request.Header.Get("Upgrade") != "" && !isOptionalUpgrade(request):
		// On this status, and no other, Codex turns to HTTP at once.
		answer(w, request, http.StatusUpgradeRequired, "ibid's proxy relays no WebSocket: use HTTP")
	case exchange.IsSigned(request):
		answer(w, request, http.StatusBadRequest, signedAdvice)
	case !isRouted:
		answer(w, request, http.StatusNotFound, fmt.Sprintf("ibid's proxy has only the routes %v", p.routes))
	default:
		p.relay(w, request, target)
	}
}

// isFromWebPage knows a browser by the headers that a page cannot leave out, and a page
// that has pointed its own name at loopback by that name.
func isFromWebPage(request *http.Request) bool {
	_, hasOrigin := request.Header["Origin"]
	host := (&url.URL{Host: request.Host}).Hostname()
	return hasOrigin || request.Header.Get("Sec-Fetch-Site") != "" || !isLoopback(host)
}

// isOptionalUpgrade reports an offer of HTTP/2, which Java's client makes on every plain request.
func isOptionalUpgrade(request *http.Request) bool { return request.Header.Get("Upgrade") == "h2c" }

func (p *Proxy) relay(w http.ResponseWriter, request *http.Request, target *url.URL) {
	// The server adds these to a reply that lacks them, unless they are nil.
	w.Header()["Date"] = nil
	w.Header()["Content-Type"] = nil
	// Otherwise the server closes the request's body when the reply begins, which can cut the reply off.
	_ = http.NewResponseController(w).EnableFullDuplex() // every HTTP/1 server supports it
	relay := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { redirect(r, target) },
		Transport:     p.transport,
		FlushInterval: -1,
		ErrorLog:      p.log,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			message := fmt.Sprintf("ibid's proxy got no reply from %s: %v", target.Host, err)
			if !errors.Is(err, context.Canceled) {
				p.log.Print(message)
			}
			answer(w, request, http.StatusBadGateway, message)
		},
	}
	relay.ServeHTTP(w, request)
}

func redirect(r *httputil.ProxyRequest, target *url.URL) {
	r.Out.URL = target
	r.Out.Host = ""
	r.Out.Header.Del("Connection")
	r.Out.Header.Del("Upgrade")
	for _, name := range forwardingHeaders {
		if values, isSent := r.In.Header[name]; isSent {
			r.Out.Header[name] = values
		}
	}
	// The host would have done this itself, had it been given the upstream's URL.
	if target.User != nil && r.Out.Header.Get("Authorization") == "" {
		password, _ := target.User.Password()
		r.Out.SetBasicAuth(target.User.Username(), password)
	}
}

// answer gives an error of the proxy's own, in the shape of the provider's errors.
func answer(w http.ResponseWriter, request *http.Request, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(wire.ErrorBody(request.URL.Path, status, message)) // if the host has gone, no one is left to tell
}
