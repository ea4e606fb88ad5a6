package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/pemfile"
)

// Local is the address of the user's own service, whatever $IBID_ADDRESS says.
const Local = "local"

// Remote says where a shared service is. Each field defaults to its variable.
type Remote struct {
	// Address is https://HOST:PORT, or http:// on loopback: $IBID_ADDRESS.
	Address string
	// Token names the tenant: $IBID_TOKEN.
	Token string
	// CAFile holds the certificates to trust in place of the system's: $IBID_CA.
	CAFile string
}

// Every request may be repeated, so one that meets a dying replica goes to the next.
const spreadAndRetry = `{"loadBalancingConfig":[{"round_robin":{}}],"methodConfig":[{"name":[{}],"retryPolicy":{
"maxAttempts":3,"initialBackoff":"0.02s","maxBackoff":"0.2s","backoffMultiplier":4,
"retryableStatusCodes":["UNAVAILABLE"]}}]}`

func (r Remote) address() string {
	return cmp.Or(strings.TrimSpace(r.Address), home.Address(), Local)
}

// Address is the shared service's, or Local.
func (c *Client) Address() string { return c.address }

// Check says what is wrong with the address, the token or the CA, without connecting.
func (r Remote) Check() error {
	conn, err := r.dial()
	if conn != nil {
		return conn.Close()
	}
	return err
}

// dial returns nil for the local service.
func (r Remote) dial() (*grpc.ClientConn, error) {
	address := r.address()
	if address == Local {
		return nil, nil
	}
	target, err := url.Parse(address)
	if err != nil || !isOrigin(target) {
		return nil, errors.New("the service's address (IBID_ADDRESS) must have the form https://HOST:PORT")
	}
	token := strings.TrimSpace(cmp.Or(r.Token, home.Token()))
	if strings.ContainsFunc(token, func(c rune) bool { return c < ' ' || c > '~' }) {
		return nil, errors.New("the token (IBID_TOKEN) may hold only printable ASCII")
	}
	transport, port := insecure.NewCredentials(), "80"
	if target.Scheme == "https" {
		roots, err := r.roots()
		if err != nil {
			return nil, err
		}
		transport, port = credentials.NewTLS(&tls.Config{RootCAs: roots}), "443"
	} else if ip, _ := netip.ParseAddr(target.Hostname()); !ip.IsLoopback() && target.Hostname() != "localhost" {
		return nil, fmt.Errorf("%s would send tool output and the token in plain text: use https", address)
	}
	// The default would leave a service that is back alone for up to two minutes.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, 2*time.Second
	return grpc.NewClient("dns:///"+net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port)),
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(bearer(token)), grpc.WithNoProxy(), leaveWhenSilent(),
		grpc.WithDisableServiceConfig(), grpc.WithDefaultServiceConfig(spreadAndRetry),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 5 * time.Second}))
}

// isOrigin reports whether a URL has HTTP's scheme and a host, and no user or path.
func isOrigin(target *url.URL) bool {
	isHTTP := target.Scheme == "https" || target.Scheme == "http"
	return isHTTP && target.Hostname() != "" && target.User == nil && strings.Trim(target.Path, "/") == ""
}

// roots returns nil, which stands for the system's, if no file is named.
func (r Remote) roots() (*x509.CertPool, error) {
	path := cmp.Or(r.CAFile, home.CAFile())
	if path == "" {
		return nil, nil
	}
	return pemfile.Roots(path, "the CA (IBID_CA)")
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

// RequireTransportSecurity is false since dial has made sure of TLS or loopback.
func (bearer) RequireTransportSecurity() bool { return false }
