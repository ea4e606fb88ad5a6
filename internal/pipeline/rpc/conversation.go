package rpc

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/onwire"
	"github.com/ibid/ibid/internal/llm/wire"
	"github.com/ibid/ibid/internal/pipeline"
)

// TransformConversation rewrites a whole request.
func (s Service) TransformConversation(
	ctx context.Context, request *ibidv1.TransformConversationRequest,
) (*ibidv1.TransformConversationResponse, error) {
	if request.GetProviderRequest() != nil {
		return s.transformBody(ctx, request)
	}
	if request.GetConversation() == nil {
		return nil, fmt.Errorf("%w: give a provider_request or a conversation", pipeline.ErrInvalid)
	}
	conversation := conversationOf(request.GetConversation())
	if refused, err := s.refuse(ctx, request, conversation); refused != nil || err != nil {
		return refused, err
	}
	rewritten, err := s.Pipeline.TransformConversation(ctx, targetOf(ctx, request), conversation, request.GetRelayed())
	if err != nil {
		return nil, err
	}
	response := conversationResponseOf(rewritten)
	response.Advice = pipeline.AdviceOn(conversation)
	response.Rewrites = onwire.Rewrites(rewritten.Rewrites)
	response.Batch = onwire.Batch(rewritten.Batch)
	return response, nil
}

func (s Service) transformBody(
	ctx context.Context, request *ibidv1.TransformConversationRequest,
) (*ibidv1.TransformConversationResponse, error) {
	target, given := targetOf(ctx, request), request.GetProviderRequest()
	parsed, err := wire.Parse(given.GetPath(), given.GetBody())
	if err != nil && s.Pipeline.Redacts(target.Settings) {
		return nil, fmt.Errorf("%w: redaction is on, and the request cannot be read: %w", pipeline.ErrInvalid, err)
	}
	if err != nil {
		advice := fmt.Sprintf("The request was left alone, since it cannot be read: %v.", err)
		return &ibidv1.TransformConversationResponse{Advice: strings.ToValidUTF8(advice, "\ufffd")}, nil
	}
	if refused, err := s.refuse(ctx, request, parsed.Conversation); refused != nil || err != nil {
		return refused, err
	}
	parsed.CanRetire = true
	target.Settings.Model = cmp.Or(target.Settings.Model, strings.ToValidUTF8(parsed.Model, ""))
	rewritten, err := s.Pipeline.TransformConversation(ctx, target, parsed.Conversation, request.GetRelayed())
	if err != nil {
		return nil, err
	}
	response := conversationResponseOf(rewritten)
	response.Body = parsed.Splice(rewritten.Rewrites, rewritten.Batch)
	if rewritten.Session != "" {
		response.Messages = uint32(len(parsed.Messages))
	}
	return response, nil
}

// refuse returns a response only if the request must not be sent. A caller that does not
// know of refusals would send it all the same, without its rewrites.
func (s Service) refuse(
	ctx context.Context, request *ibidv1.TransformConversationRequest, c llm.Conversation,
) (refused *ibidv1.TransformConversationResponse, err error) {
	if !request.GetCanRefuse() {
		return refused, nil
	}
	target := targetOf(ctx, request)
	reason, err := s.Pipeline.RefuseConversation(ctx, target, c)
	if reason != "" {
		redacting := s.Pipeline.Redacts(pipeline.Settings{})
		refused = &ibidv1.TransformConversationResponse{BlockReason: reason, Redacting: redacting}
	}
	return refused, err
}

func conversationOf(given *ibidv1.Conversation) llm.Conversation {
	c := llm.Conversation{
		Messages: make([]llm.Message, len(given.GetMessages())),
		// A way that a later release adds is at least as good as the best that is known here.
		WayBack:      min(max(llm.WayBack(given.GetWayBack()), llm.AskAgain), llm.ExpandTool),
		FirstVisible: int(given.GetFirstVisible()),
		MayBeCleared: given.GetMayBeCleared(), Partial: given.GetPartial(), DryRun: given.GetDryRun(),
		CanRetire: given.GetCanRetire(), Batch: onwire.ReadBatch(given.GetBatch()),
	}
	for i, m := range given.GetMessages() {
		c.Messages[i] = llm.Message{
			Kind:   cmp.Or(llm.Kind(m.GetKind()), llm.Result),
			CallID: m.GetCallId(), Tool: m.GetTool(), Arguments: m.GetArguments(),
			Blocks: onwire.ReadBlocks(m.GetBlocks()), IsError: m.GetIsError(), Fixed: m.GetFixed(),
			Sent: onwire.ReadBlocks(m.GetSent().GetBlocks()), HasSent: m.GetSent() != nil,
		}
	}
	return c
}

func conversationResponseOf(rewritten pipeline.Rewritten) *ibidv1.TransformConversationResponse {
	return &ibidv1.TransformConversationResponse{
		Session: rewritten.Session, TokensIn: uint32(rewritten.TokensIn), TokensOut: uint32(rewritten.TokensOut),
		Budget: budgetOf(rewritten.Standing), Redacting: rewritten.Redacting, ChangedHistory: rewritten.ChangedHistory,
	}
}
