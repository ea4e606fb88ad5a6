package body

import (
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/text/constants"
)

// noThinking keeps a turn from being empty, which providers refuse.
const noThinking = `{"type":"text","text":"` + constants.NoThinking + `"}`

// ThinkingBlocks notes the thinking among the blocks of a model's turn.
func (b *Builder) ThinkingBlocks(content Value) {
	isThinking := func(block Value) bool {
		blockType := block.Get("type").Text()
		return blockType == "thinking" || blockType == "redacted_thinking"
	}
	blocks := slices.Collect(content.Objects())
	saysMore := slices.ContainsFunc(blocks, func(block Value) bool { return !isThinking(block) })
	for i, block := range blocks {
		switch {
		case i == 0 && !saysMore:
			b.Thinking(block, noThinking)
		case isThinking(block):
			b.Thinking(block, "")
		}
	}
}

// Thinking notes a value that holds thinking, if it exists. without is as in [llm.Thought].
func (b *Builder) Thinking(value Value, without string) {
	if value.Exists() && !b.Recorded {
		b.Thoughts = append(b.Thoughts, llm.Thought{Span: value.span(), MessagesBefore: len(b.Messages), Without: without})
	}
}
