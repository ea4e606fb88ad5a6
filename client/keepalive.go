package client

import (
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
)

// leaveWhenSilent drops a connection to a shared service that has died without being closed.
//
// It must ping between calls too: gRPC forgets an unanswered ping when the last call ends,
// and ours end within seconds. The shared port of every release is served by net/http, which
// allows that. The local socket's server does not, and a socket cannot die in silence.
func leaveWhenSilent() grpc.DialOption {
	return grpc.WithKeepaliveParams(keepalive.ClientParameters{
		Time: 10 * time.Second, Timeout: 5 * time.Second, PermitWithoutStream: true,
	})
}
