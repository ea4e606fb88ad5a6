package tokens

import (
	"fmt"
	"sync"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

// loaderMu guards tiktoken-go's process-wide loader, which has no lock.
var loaderMu sync.Mutex

// Reference returns plain tiktoken-go's count, the authority that Count is
// tested and benchmarked against. It takes time quadratic in the length of an
// unbroken run, so keep it away from untrusted text. An empty name means Default.
func Reference(encoding string) (func(text string) int, error) {
	e, err := findEncoding(encoding)
	if err != nil {
		return nil, err
	}
	return e.reference.get(e.newReference)
}

func (e *encodingState) newReference() (func(string) int, error) {
	loaderMu.Lock()
	defer loaderMu.Unlock()
	// The default loader would download the vocabulary.
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	enc, err := tiktoken.GetEncoding(e.name)
	if err != nil {
		return nil, fmt.Errorf("load tiktoken-go's %s: %w", e.name, err)
	}
	return func(text string) int { return len(enc.EncodeOrdinary(text)) }, nil
}
