package pipeline

import (
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/pipeline/ledger"
)

// These tell the author of a client of a mistake that is no error, and keeps everything from folding.
const (
	noTextAdvice = "This request has no text, so nothing can be folded. " +
		`Put the result into "content", as in {"content":[{"text":"BASE64"}]}. Unknown fields are ignored.`
	noEvidenceAdvice = "No result of this context is known to have reached the model, so nothing can be folded " +
		`against one. Send each reply's receipt with the next request, as in {"evidence":{"arrived":[{"receipt":"…"}]}}.`
	noBlocksAdvice = "No message of this conversation has any text, so nothing can be folded. " +
		`Put each text into "blocks", as in {"messages":[{"blocks":["BASE64"]}]}. Unknown fields are ignored.`
)

// adviceOnResult must be asked after the evidence is applied, and before the result is recorded.
func adviceOnResult(l *ledger.Ledger, evidence Evidence, j *job) string {
	if len(j.Blocks) == 0 {
		return noTextAdvice
	}
	knowsOfEvidence := evidence.HasLive || evidence.Lost || len(evidence.Arrived) > 0
	if knowsOfEvidence || slices.ContainsFunc(l.Held(), (*ledger.Item).IsResult) {
		return ""
	}
	if l.LastPending(func(earlier *ledger.Item) bool { return !j.retries(earlier) }) == nil {
		return ""
	}
	return noEvidenceAdvice
}

// AdviceOn says why a conversation can never fold, or nothing.
func AdviceOn(c llm.Conversation) string {
	if slices.ContainsFunc(c.Messages, func(m llm.Message) bool { return len(m.Blocks) > 0 }) {
		return ""
	}
	return noBlocksAdvice
}
