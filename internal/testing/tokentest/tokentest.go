// Package tokentest counts with plain tiktoken-go, the authority that package tokens
// is tested and benchmarked against.
package tokentest

import (
	"fmt"
	"sync"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

var (
	// mu also guards tiktoken-go's process-wide loader, which has no lock.
	mu     sync.Mutex
	loaded = map[string]*tiktoken.Tiktoken{}
)

// Load returns a count that takes time quadratic in the length of an unbroken run.
func Load(encoding string) (func(text string) int, error) {
	mu.Lock()
	defer mu.Unlock()
	enc := loaded[encoding]
	if enc == nil {
		// The default loader would download the vocabulary.
		tiktoken.SetBpeLoader(loader.NewOfflineLoader())
		var err error
		enc, err = tiktoken.GetEncoding(encoding)
		if err != nil {
			return nil, fmt.Errorf("load tiktoken-go's %s: %w", encoding, err)
		}
		loaded[encoding] = enc
	}
	return func(text string) int { return len(enc.EncodeOrdinary(text)) }, nil
}
