// Package pemfile reads certificates and keys in PEM form.
package pemfile

import (
	"crypto/x509"
	"fmt"

	"github.com/ibid/ibid/internal/text/textfile"
)

// Roots returns the certificates in the file, to trust in place of the system's.
// An error in reading it calls the file by name, as in "the CA".
func Roots(path, name string) (*x509.CertPool, error) {
	data, err := textfile.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return roots, nil
}
