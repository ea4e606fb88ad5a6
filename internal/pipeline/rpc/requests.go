package rpc

import (
	"cmp"
	"context"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// targeted is a request about one context.
type targeted interface {
	GetSession() string
	GetContext() string
	GetSettings() *ibidv1.Settings
}

func targetOf(ctx context.Context, request targeted) pipeline.Target {
	return pipeline.Target{
		Tenant: tenantOf(ctx), Session: request.GetSession(), Context: request.GetContext(),
		Settings: settingsOf(request.GetSettings()),
	}
}

func settingsOf(given *ibidv1.Settings) pipeline.Settings {
	settings := pipeline.Settings{
		Profile: given.GetProfile(), Encoding: given.GetEncoding(), Host: given.GetHost(), Project: given.GetProject(),
		HorizonTokens: given.GetHorizonTokens(), WindowTokens: given.GetWindowTokens(), Redact: given.GetRedact(),
		Model: given.GetModel(),
	}
	if rule := given.GetPrune(); rule != nil {
		settings.Prune = &pipeline.PruneRule{
			FromContextTokens: int64(rule.GetFromContextTokens()),
			AfterIdle:         rule.GetAfterIdle().AsDuration(),
			KeepLastResults:   int(rule.GetKeepLastResults()),
		}
	}
	return settings
}

func evidenceOf(given *ibidv1.Evidence) pipeline.Evidence {
	return pipeline.Evidence{
		ConfirmedBeforeLoss: given.GetConfirmedBeforeLoss(),
		Lost:                given.GetLost(),
		Arrived:             shownOf(given.GetArrived()),
		Live:                shownOf(given.GetLive().GetItems()),
		HasLive:             given.GetLive() != nil,
		ContextTokens:       int64(given.GetContextTokens()),
	}
}

func usageOf(given *ibidv1.Usage) *stored.Usage {
	return &stored.Usage{
		Receipt: given.GetReceipt(), Model: given.GetModel(), Messages: given.GetMessages(),
		InputTokens: given.GetInputTokens(), OutputTokens: given.GetOutputTokens(),
		CacheReadTokens: given.GetCacheReadTokens(), CacheWriteTokens: given.GetCacheWriteTokens(),
		CacheWriteHourTokens: given.GetCacheWriteHourTokens(), InContext: given.GetInContext(),
		ThinkingVoided: given.GetThinkingVoided(), ChangedHistory: given.GetChangedHistory(),
		AnswerCallId: given.GetAnswerCallId(), Relayed: given.GetRelayed(),
	}
}

func shownOf(items []*ibidv1.Item) []pipeline.Shown {
	shown := make([]pipeline.Shown, len(items))
	for i, item := range items {
		shown[i] = pipeline.Shown{
			Kind:    cmp.Or(stored.Kind(item.GetKind()), stored.Result),
			Receipt: item.GetReceipt(), CallID: item.GetCallId(), Tool: item.GetTool(),
			Digest: item.GetDigest(), Arguments: item.GetArguments(), Text: item.GetText(),
		}
	}
	return shown
}

func resultOf(request *ibidv1.TransformToolResultRequest) pipeline.Result {
	limit := request.GetSizeCap()
	result := pipeline.Result{
		Tool: request.GetTool(), CallID: request.GetCallId(), RunID: request.GetRunId(),
		Arguments: request.GetArguments(), ArgumentsAreSource: request.GetArgumentsAreSource(),
		IsError: request.GetIsError(), Untrusted: request.GetUntrusted(), CannotReplace: request.GetCannotReplace(),
		FirstLine: int(request.GetFirstLine()),
		SizeCap: pipeline.SizeCap{
			Max: int(limit.GetMaxChars()), Head: int(limit.GetHeadChars()), Tail: int(limit.GetTailChars()),
		},
	}
	for _, block := range request.GetContent() {
		if isText(block) {
			result.Blocks = append(result.Blocks, string(block.GetText()))
		}
	}
	return result
}

func isText(block *ibidv1.Block) bool {
	_, ok := block.GetKind().(*ibidv1.Block_Text)
	return ok
}
