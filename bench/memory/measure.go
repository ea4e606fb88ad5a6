package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store/memstore"
)

// noDeadline keeps a busy machine from changing the figures.
const noDeadline = 24 * time.Hour

type tally struct {
	tokens, savedTokens int
	hits, hiddenIDs     int
	// A word is repeated if an earlier hit of the conversation had that word of that passage.
	words, repeatedWords int
	// foldedWords counts the repeated words that a marker replaced.
	foldedWords int
}

// place names one word of one passage.
type place struct {
	passageID string
	word      int
}

// measure sends each conversation through a context of its own. The profile is exact, so
// that all of the saving comes from folding.
func measure(ctx context.Context, s shape, conversations []conversation, prune *client.PruneRule) (tally, error) {
	service := rpc.Service{Pipeline: pipeline.New(memstore.New(), time.Now, config.Default)}
	c, err := client.New(client.Options{
		Conn: rpc.Conn{Service: service}, Profile: string(config.Exact), Timeout: noDeadline, Prune: prune,
	})
	if err != nil {
		return tally{}, err
	}
	defer c.Close()

	var total tally
	for i, talk := range conversations {
		agent := c.Context(strconv.Itoa(i), client.MainContext)
		seen := map[place]bool{}
		for turn, hits := range talk.hits {
			result := s.print(hits)
			reply := agent.TransformToolResult(ctx, client.ToolResult{
				Tool: "memory_search", CallID: strconv.Itoa(turn), Text: result,
				Arguments: fmt.Appendf(nil, `{"query":"%s"}`, escapeJSON(talk.questions[turn])),
			})
			if err := check(result, reply); err != nil {
				return tally{}, fmt.Errorf("conversation %d, turn %d: %w", i+1, turn+1, err)
			}
			total.addReply(s, hits, reply)
			total.addWords(s, hits, reply.References, seen)
		}
	}
	return total, nil
}

// check fails unless the reply is the result with only its references replaced.
func check(result string, reply client.Reply) error {
	if reply.Err != nil {
		return reply.Err
	}
	restored := reply.Text
	for _, reference := range reply.References {
		restored = strings.Replace(restored, reference.Marker, reference.Text, 1)
	}
	if restored != result {
		return fmt.Errorf("its %d markers do not give the result back", len(reply.References))
	}
	return nil
}

func (t *tally) addReply(s shape, hits []hit, reply client.Reply) {
	t.tokens += reply.TokensIn
	t.savedTokens += reply.TokensIn - reply.TokensOut
	t.hits += len(hits)
	// An id that a marker quotes does not count as visible.
	visible := reply.Text
	for _, reference := range reply.References {
		visible = strings.Replace(visible, reference.Marker, "", 1)
	}
	for _, h := range hits {
		if !strings.Contains(visible, s.escape(h.id)) {
			t.hiddenIDs++
		}
	}
}

// addWords counts the words of one result, and adds them to seen.
func (t *tally) addWords(s shape, hits []hit, references []client.Reference, seen map[place]bool) {
	result := s.print(hits)
	end := 0
	for _, h := range hits {
		end += strings.Index(result[end:], s.escape(h.text()))
		for i, word := range h.words {
			end += len(s.escape(word))
			at := place{h.passageID, h.firstWord + i}
			t.words++
			if seen[at] {
				t.repeatedWords++
			}
			if seen[at] && isFolded(end-1, references) {
				t.foldedWords++
			}
			seen[at] = true
		}
	}
}

func isFolded(offset int, references []client.Reference) bool {
	return slices.ContainsFunc(references, func(r client.Reference) bool {
		return r.Start <= offset && offset < r.Start+len(r.Text)
	})
}
