package valkeystore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/ibid/ibid/internal/text/textfile"
)

// identity is the client certificate, if the URL names one.
type identity struct {
	certFile, keyFile string
	// asked is whether a server has asked for it.
	asked atomic.Bool
}

// load returns an empty certificate if there are no files.
func (id *identity) load() (*tls.Certificate, error) {
	if id.certFile == "" && id.keyFile == "" {
		return &tls.Certificate{}, nil
	}
	if id.certFile == "" || id.keyFile == "" {
		return nil, errors.New("cert and key go together: give both, even if they name one file")
	}
	cert, err := textfile.ReadFile(id.certFile)
	if err != nil {
		return nil, fmt.Errorf("read the client certificate: %w", err)
	}
	key, err := textfile.ReadFile(id.keyFile)
	if err != nil {
		return nil, fmt.Errorf("read the client key: %w", err)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("the client certificate %s and its key %s: %w", id.certFile, id.keyFile, err)
	}
	return &pair, nil
}

// present reads the files for each new connection, so that they can be renewed in place.
func (id *identity) present(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	id.asked.Store(true)
	return id.load()
}

// explain adds the likely cause to a failure to connect. A server that refuses a client's
// certificate hangs up after the handshake, often before its reason can be read.
func (id *identity) explain(err error) error {
	switch {
	case !id.asked.Load() || !isBrokenConnection(err):
		return err
	case id.certFile == "":
		return fmt.Errorf("%w; the server asked for a client certificate: add cert=FILE and key=FILE to the URL", err)
	default:
		return fmt.Errorf("%w; the server may not trust %s", err, id.certFile)
	}
}
