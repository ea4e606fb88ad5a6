package config

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"strings"
)

// Store is read when the service starts.
type Store struct {
	// MaxMegabytes caps the bbolt file's live data. Zero is no cap.
	MaxMegabytes uint32 `toml:"max_megabytes"`
}

// Serve is about the service's process. The rate and the token follow the file; the
// rest is read when it starts.
type Serve struct {
	// CallsPerSecond is for each tenant. Zero is no limit.
	CallsPerSecond uint32 `toml:"calls_per_second"`
	// CachedContexts bounds memory. Any other context is rebuilt from its records.
	CachedContexts uint32 `toml:"cached_contexts"`
	// Listen is a TCP address, or empty for none.
	Listen  string `toml:"listen"`
	TLSCert string `toml:"tls_cert"`
	TLSKey  string `toml:"tls_key"`
	// MetricsToken opens /metrics over TCP, as an operator's does. A tenant's does not,
	// since the figures cover all tenants.
	MetricsToken TokenDigest `toml:"metrics_token_sha256,omitempty"`
	// Drain is how long a TCP listener goes on after saying that it is not ready.
	Drain Duration `toml:"drain"`
}

// TokenDigest is a token's SHA-256 in hex, so that the config holds no secret.
type TokenDigest string

// DigestOf returns what the config says for a token.
func DigestOf(token string) TokenDigest {
	digest := sha256.Sum256([]byte(token))
	return TokenDigest(hex.EncodeToString(digest[:]))
}

// UnmarshalText does not quote a bad value, which may be the token itself.
func (d *TokenDigest) UnmarshalText(text []byte) error {
	if raw, err := hex.DecodeString(string(text)); err != nil || len(raw) != sha256.Size {
		return errors.New("a token's digest is 64 hex digits, as ibid token prints")
	}
	*d = TokenDigest(text)
	return nil
}

// Is reports whether d is set and equals other.
func (d TokenDigest) Is(other TokenDigest) bool {
	return d != "" && subtle.ConstantTimeCompare([]byte(strings.ToLower(string(d))), []byte(other)) == 1
}
