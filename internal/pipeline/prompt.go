package pipeline

import (
	"cmp"
	"context"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
)

// TransformPrompt redacts a prompt and applies the user's command to it.
func (p *Pipeline) TransformPrompt(ctx context.Context, tenant string, request *ibidv1.TransformPromptRequest) (*ibidv1.TransformPromptResponse, error) {
	s, err := p.newScope(tenant, request)
	if err != nil {
		return nil, err
	}
	response := &ibidv1.TransformPromptResponse{Redacting: s.config.Redact.Enabled}
	text := s.redactor.Text(string(request.GetText()))
	if cmp.Or(s.profile, s.config.Profile) != config.Observe {
		event := s.event(config.PromptEvent)
		event.Text = &text
		answer := command.Ask(ctx, s.config.Command, event)
		if answer.Block != "" {
			response.BlockReason = s.redactor.Text(answer.Block)
			return response, nil
		}
		if answer.Text != nil {
			text = s.redactor.Text(*answer.Text)
		}
	}
	switch {
	case text == string(request.GetText()):
	case !request.GetCanRewrite():
		response.BlockReason = "ibid would change this prompt, which this host does not allow. Send this instead:\n" + strings.ToValidUTF8(text, "\ufffd")
	default:
		response.Text = append([]byte{}, text...)
	}
	return response, nil
}
