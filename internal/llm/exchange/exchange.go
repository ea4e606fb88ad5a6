// Package exchange holds what the Go client's transport and the proxy both know of HTTP
// between a host and a provider.
package exchange

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxDecodedBytes keeps a small compressed body from filling the memory.
const maxDecodedBytes = 256 << 20

// Encoding returns a body's Content-Encoding, which is empty for a plain one.
func Encoding(header http.Header) string {
	encoding := strings.ToLower(strings.Join(header.Values("Content-Encoding"), ","))
	if encoding == "identity" {
		return ""
	}
	return encoding
}

// Decode undoes an [Encoding]. If the data breaks off, it returns the part before that with the error.
func Decode(encoding string, data []byte) ([]byte, error) {
	if encoding == "" {
		return data, nil
	}
	decoder, err := newDecoder(encoding, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	decoded, err := io.ReadAll(io.LimitReader(decoder, maxDecodedBytes+1))
	if len(decoded) > maxDecodedBytes {
		return nil, fmt.Errorf("it holds more than %d bytes", maxDecodedBytes)
	}
	return decoded, err
}

func newDecoder(encoding string, compressed io.Reader) (io.ReadCloser, error) {
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(compressed)
	case "zstd":
		decoder, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, fmt.Errorf("the encoding %q is unknown", encoding)
}

// IsSigned reports whether the request has an AWS signature, which covers its host and its body.
func IsSigned(request *http.Request) bool {
	const algorithm = "AWS4-"
	return strings.HasPrefix(request.Header.Get("Authorization"), algorithm) ||
		strings.HasPrefix(request.URL.Query().Get("X-Amz-Algorithm"), algorithm)
}

// Reader returns the session that a host's headers name, and the sub-agent. Either may be empty.
func Reader(header http.Header) (session, agent string) {
	if session := header.Get("X-Claude-Code-Session-Id"); session != "" {
		return session, header.Get("X-Claude-Code-Agent-Id")
	}
	// An OpenCode sub-agent has a session of its own. A Codex one has a thread in its parent's.
	own := cmp.Or(header.Get("X-Session-Id"), header.Get("Session-Id"))
	session = cmp.Or(header.Get("X-Parent-Session-Id"), own)
	agent = cmp.Or(header.Get("Thread-Id"), own)
	if agent == session {
		return session, ""
	}
	return session, agent
}
