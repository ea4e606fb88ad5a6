package pipeline

import (
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

const maxCleanTexts = 1 << 15

// cleanTexts remembers the messages in which no secret was found. A whole request brings
// its history every time, and searching all of that would take longer than the rest.
type cleanTexts struct {
	known *lru.Cache[cleanKey, struct{}]
}

type cleanKey struct {
	// config has the user's own patterns.
	config          *config.Config
	content, digest llm.Hash
}

// redactUndecided hides the secrets in the results and user's messages that no job decides.
// It changes what was sent before if it has to, since redaction outranks the prompt cache.
func (p *Pipeline) redactUndecided(s *scope, messages []message) error {
	if s.redactor == nil {
		return nil
	}
	for i := range messages {
		m := &messages[i]
		if m.job != nil || m.ByModel() {
			continue
		}
		key := cleanKey{config: s.config, content: m.identity.Content, digest: llm.Hash(m.digest)}
		if _, isClean := p.clean.known.Get(key); isClean {
			continue
		}
		redacted := s.redactor.For(toolcall.Read(m.Tool, m.Arguments).Path).Blocks(m.outgoing)
		switch {
		case slices.Equal(redacted, m.outgoing):
			p.clean.known.Add(key, struct{}{})
		case !m.MayChange():
			return fmt.Errorf("%w: message %d holds a secret, and cannot be changed", ErrInvalid, i)
		default:
			m.formerDigests = m.digests()
			m.send(redacted)
		}
	}
	return nil
}

// Redacts reports whether redaction is on for a request with these settings.
func (p *Pipeline) Redacts(settings Settings) bool {
	return settings.Redact || p.config().Redact.Enabled
}
