package inputs

import (
	"context"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/usercommand"
)

// TransformPrompt applies the user's rules to a prompt.
func (c Checker) TransformPrompt(ctx context.Context, request *ibidv1.TransformPromptRequest) (*ibidv1.TransformPromptResponse, error) {
	text := string(request.GetText())
	if !c.Observing {
		answer := usercommand.Ask(ctx, c.Config.Command, usercommand.Event{
			Event: config.PromptEvent, Host: request.GetSettings().GetHost(), Session: request.GetSession(), Context: request.GetContext(), Text: &text,
		})
		if answer.Block != "" {
			return &ibidv1.TransformPromptResponse{BlockReason: answer.Block}, nil
		}
		if answer.Text != nil {
			text = *answer.Text
		}
	}
	switch {
	case text == string(request.GetText()):
		return &ibidv1.TransformPromptResponse{}, nil
	case !request.GetCanRewrite():
		return &ibidv1.TransformPromptResponse{
			BlockReason: "ibid would change this prompt, which this host does not allow. Send this instead:\n" + string([]rune(text)),
		}, nil
	}
	return &ibidv1.TransformPromptResponse{Text: append([]byte{}, text...)}, nil
}
