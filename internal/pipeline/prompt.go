package pipeline

import (
	"context"
	"strings"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
)

const promptReason = "ibid would change this prompt, which this host does not allow. Send this instead:\n"

// PromptVerdict says what to do with a prompt. With no reason and no text, it goes as it is.
type PromptVerdict struct {
	BlockReason string
	Text        *string
	Redacting   bool
}

// Prompt is what a user has typed.
type Prompt struct {
	Text       string
	CanRewrite bool
	// Earlier means that it belongs to a turn that has begun already.
	Earlier bool
}

// CheckPrompt holds a prompt to the budgets, redacts it and applies the user's command to it.
// If the host cannot rewrite a prompt, a change blocks it.
func (p *Pipeline) CheckPrompt(ctx context.Context, target Target, prompt Prompt) (PromptVerdict, error) {
	s, err := p.newScope(target)
	if err != nil {
		return PromptVerdict{}, err
	}
	verdict := PromptVerdict{Redacting: s.config.Redact.Enabled}
	// With no text, a plugin only asks whether redaction is on.
	if prompt.Text != "" && !prompt.Earlier {
		verdict.BlockReason = p.refusal(ctx, s)
	}
	if verdict.BlockReason != "" {
		return verdict, nil
	}
	text := s.redactor.Text(prompt.Text)
	observes := s.profile == config.Observe || s.profile == "" && s.config.ChoseObserve()
	if !observes {
		event := s.event(config.PromptEvent)
		event.Text = &text
		answer := command.Ask(ctx, s.config.Command, event)
		if answer.Block != "" {
			verdict.BlockReason = s.redactor.Text(answer.Block)
			return verdict, nil
		}
		if answer.Text != nil {
			text = s.redactor.Text(*answer.Text)
		}
	}
	switch {
	case text == prompt.Text:
	case prompt.CanRewrite:
		verdict.Text = &text
	default:
		verdict.BlockReason = promptReason + strings.ToValidUTF8(text, "\ufffd")
	}
	return verdict, nil
}
