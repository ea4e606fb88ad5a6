// Package onwire converts rewrites and batches to and from the API's messages, for the client and the service alike.
package onwire

import (
	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/text/view"
)

// Batch returns nil for nil.
func Batch(batch *llm.Batch) *ibidv1.Batch {
	if batch == nil {
		return nil
	}
	converted := &ibidv1.Batch{LastMessage: uint32(batch.Last), Rewrites: Rewrites(batch.Rewrites)}
	for _, s := range batch.WithoutThinking {
		stretch := &ibidv1.Stretch{After: uint32(s.After), Before: uint32(s.Before)}
		converted.WithoutThinking = append(converted.WithoutThinking, stretch)
	}
	return converted
}

// ReadBatch undoes [Batch].
func ReadBatch(given *ibidv1.Batch) *llm.Batch {
	if given == nil {
		return nil
	}
	batch := &llm.Batch{Last: int(given.GetLastMessage()), Rewrites: ReadRewrites(given.GetRewrites())}
	for _, s := range given.GetWithoutThinking() {
		stretch := llm.Stretch{After: int(s.GetAfter()), Before: int(s.GetBefore())}
		batch.WithoutThinking = append(batch.WithoutThinking, stretch)
	}
	return batch
}

// Rewrites converts each.
func Rewrites(rewrites []llm.Rewrite) (converted []*ibidv1.Rewrite) {
	for _, r := range rewrites {
		converted = append(converted, &ibidv1.Rewrite{Index: uint32(r.Index), Blocks: Blocks(r.Blocks), Private: r.Private})
	}
	return converted
}

// ReadRewrites undoes [Rewrites].
func ReadRewrites(given []*ibidv1.Rewrite) (rewrites []llm.Rewrite) {
	for _, r := range given {
		rewrite := llm.Rewrite{Index: int(r.GetIndex()), Blocks: ReadBlocks(r.GetBlocks()), Private: r.GetPrivate()}
		rewrites = append(rewrites, rewrite)
	}
	return rewrites
}

// Blocks shares the texts' memory, so the bytes must not be changed.
func Blocks(texts []string) (blocks [][]byte) {
	for _, text := range texts {
		blocks = append(blocks, view.Bytes(text))
	}
	return blocks
}

// ReadBlocks undoes [Blocks], and shares memory too.
func ReadBlocks(blocks [][]byte) (texts []string) {
	for _, block := range blocks {
		texts = append(texts, view.String(block))
	}
	return texts
}
