package rpc

import (
	"slices"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/budget"
)

var limitStates = map[budget.State]ibidv1.LimitState{
	budget.OK:      ibidv1.LimitState_LIMIT_STATE_OK,
	budget.Warning: ibidv1.LimitState_LIMIT_STATE_WARNING,
	budget.Passed:  ibidv1.LimitState_LIMIT_STATE_PASSED,
}

func budgetOf(standing pipeline.Standing) *ibidv1.Budget {
	b := &ibidv1.Budget{FillTokens: standing.Use.Fill, SpentTokens: standing.Use.Session}
	for _, limit := range standing.Limits {
		b.Limits = append(b.Limits, &ibidv1.Limit{
			Name: limit.Name, UsedTokens: limit.Used, LimitTokens: limit.Tokens, State: limitStates[limit.State],
		})
	}
	return b
}

// responseOf answers a request that had this content.
func responseOf(content []*ibidv1.Block, outcome pipeline.Outcome) *ibidv1.TransformToolResultResponse {
	reply := outcome.Replies[0]
	response := &ibidv1.TransformToolResultResponse{
		PassReason: ibidv1.PassReason(reply.Reason), Receipt: reply.Receipt,
		TokensIn: uint32(reply.TokensIn), TokensOut: uint32(reply.TokensOut), FirstLine: uint32(reply.FirstLine),
		IsError: reply.IsError, Redacted: reply.Redacted, KeepOriginal: reply.KeepOriginal,
		Wanted: outcome.Wanted, Budget: budgetOf(outcome.Standing), Redacting: outcome.Redacting,
		Advice: outcome.Advice,
	}
	for _, count := range reply.Stages {
		response.Stages = append(response.Stages, &ibidv1.StageCount{
			Stage: count.Stage, TokensIn: uint32(count.TokensIn), TokensOut: uint32(count.TokensOut),
		})
	}
	if reply.Blocks == nil {
		return response
	}
	// The pipeline sees only the text blocks. The others come back as they went in.
	response.Content = slices.Clone(content)
	var positions []uint32
	for i, block := range content {
		if isText(block) {
			text := reply.Blocks[len(positions)]
			response.Content[i] = &ibidv1.Block{Kind: &ibidv1.Block_Text{Text: []byte(text)}}
			positions = append(positions, uint32(i))
		}
	}
	for _, fold := range reply.Folds {
		response.References = append(response.References, &ibidv1.Reference{
			Id: fold.ID, Marker: []byte(fold.Marker), Text: []byte(reply.Unfolded[fold.Block][fold.Start:fold.End]),
			Block: positions[fold.Block], Start: uint32(fold.Start), End: uint32(fold.End),
		})
	}
	return response
}

func reportResponseOf(standing pipeline.Standing) *ibidv1.ReportContextResponse {
	return &ibidv1.ReportContextResponse{
		Wanted: standing.Wanted, Budget: budgetOf(standing), Redacting: standing.Redacting, Retiring: standing.Retiring,
	}
}

func orphansOf(orphans []pipeline.Orphan) []*ibidv1.Orphan {
	var converted []*ibidv1.Orphan
	for _, orphan := range orphans {
		converted = append(converted, &ibidv1.Orphan{
			Id: orphan.ID, Marker: []byte(orphan.Marker), Text: []byte(orphan.Text), Untrusted: orphan.Untrusted,
		})
	}
	return converted
}
