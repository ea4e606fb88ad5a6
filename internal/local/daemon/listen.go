package daemon

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/server"
)

// openListeners opens the gRPC socket last: whoever finds it can count on the others.
// With no socket, it opens only TCP.
func openListeners(dir home.Dir, socket string, current *config.Config) (listeners server.Listeners, err error) {
	defer func() {
		if err != nil {
			listeners.Close()
		}
	}()
	if current.Serve.Listen != "" {
		listeners.TLS, listeners.TCP, err = listenTCP(current)
		if err != nil {
			return listeners, err
		}
	}
	if socket == "" {
		return listeners, nil
	}
	httpSocket, err := dir.HTTPSocket()
	if err == nil {
		listeners.HTTP, err = listen(httpSocket)
	}
	if err == nil {
		listeners.GRPC, err = listen(socket)
	}
	return listeners, err
}

func listenTCP(current *config.Config) (*tls.Config, net.Listener, error) {
	serve := current.Serve
	if len(current.Tenants) == 0 {
		return nil, nil, errors.New("listening on TCP needs a tenant in the config: run ibid token NAME")
	}
	address, err := net.ResolveTCPAddr("tcp", serve.Listen)
	if err != nil {
		return nil, nil, fmt.Errorf("the address to listen on must be HOST:PORT: %w", err)
	}
	var secure *tls.Config
	if serve.TLSCert != "" || serve.TLSKey != "" {
		certificate, err := tls.LoadX509KeyPair(serve.TLSCert, serve.TLSKey)
		if err != nil {
			return nil, nil, fmt.Errorf("read the TLS certificate and its key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	} else if !address.IP.IsLoopback() {
		return nil, nil, fmt.Errorf("%w: add --tls-cert and --tls-key for %s", server.ErrNeedsTLS, serve.Listen)
	}
	listener, err := net.Listen("tcp", serve.Listen)
	return secure, listener, err
}

// listen replaces any socket that a killed service left. The caller holds the lock.
func listen(socket string) (net.Listener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("remove the old socket: %w", err)
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}
