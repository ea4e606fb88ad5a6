// Package rpc puts the pipeline behind the API. It is the one place where the API's
// messages become the pipeline's types, and errors become gRPC codes.
package rpc

import (
	"context"
	"fmt"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/llm/onwire"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/store"
)

// Service has the API's methods that decide about text. Package server adds the others.
type Service struct {
	ibidv1.UnimplementedIbidServiceServer
	ibidv1.UnimplementedConversationServiceServer
	ibidv1.UnimplementedOperatorServiceServer
	Pipeline *pipeline.Pipeline
}

type tenantKey struct{}

// WithTenant names the tenant that a request is made for.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

func tenantOf(ctx context.Context) string {
	if tenant, ok := ctx.Value(tenantKey{}).(string); ok {
		return tenant
	}
	return store.DefaultTenant
}

// TransformToolResult folds one result.
func (s Service) TransformToolResult(
	ctx context.Context, request *ibidv1.TransformToolResultRequest,
) (*ibidv1.TransformToolResultResponse, error) {
	outcome, err := s.Pipeline.Transform(ctx, targetOf(ctx, request), evidenceOf(request.GetEvidence()), resultOf(request))
	if err != nil {
		return nil, err
	}
	return responseOf(request.GetContent(), outcome), nil
}

// ReportContext records usage, applies evidence, and names the orphans.
func (s Service) ReportContext(
	ctx context.Context, request *ibidv1.ReportContextRequest,
) (*ibidv1.ReportContextResponse, error) {
	if usage := request.GetUsage(); usage != nil {
		redacting, err := s.Pipeline.RecordUsage(ctx, targetOf(ctx, request), usageOf(usage))
		if err != nil {
			return nil, err
		}
		if request.GetEvidence() == nil {
			return &ibidv1.ReportContextResponse{Redacting: redacting}, nil
		}
	}
	target, evidence := targetOf(ctx, request), evidenceOf(request.GetEvidence())
	if request.GetCanRetire() {
		return s.retire(ctx, target, evidence)
	}
	standing, orphans, err := s.Pipeline.Report(ctx, target, evidence)
	if err != nil {
		return nil, err
	}
	response := reportResponseOf(standing)
	response.Orphans = orphansOf(orphans)
	return response, nil
}

func (s Service) retire(
	ctx context.Context, target pipeline.Target, evidence pipeline.Evidence,
) (*ibidv1.ReportContextResponse, error) {
	if !evidence.HasLive {
		return nil, fmt.Errorf("%w: can_retire needs a live list", pipeline.ErrInvalid)
	}
	retired, err := s.Pipeline.Retire(ctx, target, evidence)
	if err != nil {
		return nil, err
	}
	response := reportResponseOf(retired.Standing)
	response.Batch = onwire.Batch(retired.Batch)
	return response, nil
}

// Expand returns a marker's text.
func (s Service) Expand(ctx context.Context, request *ibidv1.ExpandRequest) (*ibidv1.ExpandResponse, error) {
	text, untrusted, err := s.Pipeline.Expand(ctx, tenantOf(ctx), pipeline.Selection{
		ID: request.GetId(), Pattern: request.GetPattern(),
		FromLine: int64(request.GetFromLine()), ToLine: int64(request.GetToLine()),
		Fence: request.GetFence(), Redact: request.GetRedact(), Uncharged: request.GetUncharged(),
	})
	if err != nil {
		return nil, err
	}
	return &ibidv1.ExpandResponse{Text: []byte(text), Untrusted: untrusted}, nil
}

// CheckToolCall says whether a call may run.
func (s Service) CheckToolCall(
	ctx context.Context, request *ibidv1.CheckToolCallRequest,
) (*ibidv1.CheckToolCallResponse, error) {
	verdict, err := s.Pipeline.CheckCall(ctx, targetOf(ctx, request), pipeline.Call{
		Tool: request.GetTool(), CallID: request.GetCallId(), Arguments: request.GetArguments(),
		CanRewrite: request.GetCanRewrite(), CanSwapTool: request.GetCanSwapTool(),
	})
	if err != nil {
		return nil, err
	}
	return &ibidv1.CheckToolCallResponse{
		BlockReason: verdict.BlockReason, Arguments: verdict.Arguments, Tool: verdict.Tool,
	}, nil
}

// TransformPrompt applies the user's rules to a prompt.
func (s Service) TransformPrompt(
	ctx context.Context, request *ibidv1.TransformPromptRequest,
) (*ibidv1.TransformPromptResponse, error) {
	verdict, err := s.Pipeline.CheckPrompt(ctx, targetOf(ctx, request), pipeline.Prompt{
		Text: string(request.GetText()), CanRewrite: request.GetCanRewrite(), Earlier: request.GetEarlier(),
	})
	if err != nil {
		return nil, err
	}
	response := &ibidv1.TransformPromptResponse{BlockReason: verdict.BlockReason, Redacting: verdict.Redacting}
	if verdict.Text != nil {
		// An empty text must not read as none.
		response.Text = append([]byte{}, *verdict.Text...)
	}
	return response, nil
}
