package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/text/enumword"
)

// ToolResult is a tool's output on its way to the model.
type ToolResult struct {
	Tool string
	// CallID lets a retry be recognised. RunID is only recorded.
	CallID, RunID string
	// Arguments are the call's, as JSON. They become a source too.
	Arguments []byte
	// ArgumentsNotSource is for arguments that the model did not write as they
	// are, or that Saw or Holds reports.
	ArgumentsNotSource bool

	// Text is the output. If it has several text blocks, set Blocks instead.
	// Leave images and other blocks out, and deliver them as they are.
	Text    string
	Blocks  []string
	IsError bool
	// Untrusted marks text from outside, such as a web page. Expand repeats it.
	Untrusted bool

	// CannotReplace says that the host will ignore the reply. The result is only counted.
	CannotReplace bool
	// SizeCap is how the host will cut the result afterwards, if it does.
	SizeCap SizeCap
	// FirstLine, if above zero, says that the host will number the lines from it.
	FirstLine int
}

// SizeCap says that a result over MaxChars keeps only its first HeadChars and
// last TailChars. They count UTF-16 code units.
type SizeCap struct{ MaxChars, HeadChars, TailChars int }

// Reply is what to give the model. It is always fit to deliver.
type Reply struct {
	// Text is Blocks joined by newlines. Blocks has one entry for each that went in.
	Text   string
	Blocks []string
	// IsError is whether the call failed. Only the user's own stage changes it.
	IsError bool
	// Redacted means that a secret was hidden. Drop any other copy of the result,
	// unless KeepOriginal says that the user wants one in the transcript.
	Redacted, KeepOriginal bool
	// Withheld means that redaction is on and the service did not answer, so the
	// text is only a notice.
	Withheld bool
	// FirstLine is the number that the host must give the first line, if it numbers them.
	FirstLine int
	// References lists the markers that stand for repeats.
	References []Reference
	// PassReason says why there are none, such as "no_repeat" or "asked_again".
	PassReason string
	// TokensIn is what the host would have delivered, and TokensOut what it will.
	TokensIn, TokensOut int
	// Stages lists those that changed the text. Under observe it has those that would have.
	Stages []Stage
	Budget Budget
	// Err is why the service could not be used. The result is then uncounted, and
	// unchanged unless Withheld.
	Err error

	arrival arrival
}

// Reference is a part of the result that a marker replaced.
type Reference struct {
	ID string
	// Marker stands in the reply where Text stood. Inside JSON both are escaped.
	Marker, Text string
	// Block is the index of the block that holds it.
	Block int
	// Start is where Text begins in that block, once every marker there is swapped
	// for its text.
	Start int
}

// Budget counts the text that the service was told of.
type Budget struct {
	// Fill is the tokens that the context holds now. It falls at compaction.
	Fill int64
	// Spent is the tokens that have ever entered the session's contexts.
	Spent int64
	// Limits has an entry for each limit that is set.
	Limits []Limit
}

// Limit says where one of the user's limits stands.
type Limit struct {
	// Name is "context", "session" or "day".
	Name      string
	Used, Max int64
	// State is "ok", "warning" or "passed".
	State string
}

func budgetOf(budget *ibidv1.Budget) Budget {
	b := Budget{Fill: int64(budget.GetFillTokens()), Spent: int64(budget.GetSpentTokens())}
	for _, limit := range budget.GetLimits() {
		b.Limits = append(b.Limits, Limit{
			Name: limit.GetName(), Used: int64(limit.GetUsedTokens()), Max: int64(limit.GetLimitTokens()),
			State: enumword.LimitState(limit.GetState()),
		})
	}
	return b
}

// Stage is one step that changed a result.
type Stage struct {
	// Name is "redact", "command", "tidy", "lean", "dedup" or "annotate".
	Name                string
	TokensIn, TokensOut int
}

// TransformToolResult replaces what the model already has with references.
//
// It fails open: on an error, or at the client's timeout, the reply is the result
// as it was, with Err set. Unless Options.ManualConfirm is set, the caller must
// deliver the reply, or else call again at once with the same CallID, or call Lost.
func (c *Context) TransformToolResult(ctx context.Context, result ToolResult) Reply {
	blocks := result.Blocks
	if len(blocks) == 0 {
		blocks = []string{result.Text}
	}
	reply := Reply{Text: strings.Join(blocks, "\n"), Blocks: blocks, IsError: result.IsError, FirstLine: result.FirstLine}
	key := callKey{result.CallID, xxhash.Sum64String(reply.Text)}

	var response *ibidv1.TransformToolResultResponse
	if len(reply.Text) > ibidv1.MaxResultBytes {
		reply.Err = fmt.Errorf("the result is over %d MiB", ibidv1.MaxResultBytes>>20)
	} else {
		reply.Err = c.send(ctx, key, func(ctx context.Context, evidence *ibidv1.Evidence) (err error) {
			response, err = call(ctx, c.client, c.client.service.TransformToolResult, c.newRequest(result, blocks, evidence))
			return err
		})
	}
	if reply.Err == nil {
		reply.Err = reply.take(response)
		c.issued.add(reply.References, result.Untrusted)
	}
	if reply.Err != nil {
		if c.client.failsClosed() {
			reply.withhold()
		}
		reply.arrival.item = unfolded(result, reply.Text)
	}
	if mayBeForSize(reply.Err) && bytesOf(reply.arrival.item) >= hugeBytes {
		// As evidence it would fail the next call too.
		reply.arrival.item = nil
		c.outbox.lose()
	}
	if !c.client.manualConfirm && reply.arrival.item != nil {
		c.outbox.add(arrival{item: reply.arrival.item, assumed: key})
	}
	return reply
}

func (c *Context) newRequest(
	result ToolResult, blocks []string, evidence *ibidv1.Evidence,
) *ibidv1.TransformToolResultRequest {
	request := &ibidv1.TransformToolResultRequest{
		Session: c.session, Context: c.name, Settings: c.client.settings, Evidence: evidence,
		Tool: validUTF8(result.Tool), CallId: identifier(result.CallID), RunId: identifier(result.RunID),
		Arguments: result.Arguments, ArgumentsAreSource: !result.ArgumentsNotSource,
		CannotReplace: result.CannotReplace, IsError: result.IsError, Untrusted: result.Untrusted,
		FirstLine: clampUint32(result.FirstLine),
		SizeCap: &ibidv1.SizeCap{
			MaxChars:  clampUint32(result.SizeCap.MaxChars),
			HeadChars: clampUint32(result.SizeCap.HeadChars),
			TailChars: clampUint32(result.SizeCap.TailChars),
		},
	}
	for _, text := range blocks {
		request.Content = append(request.Content, &ibidv1.Block{Kind: &ibidv1.Block_Text{Text: []byte(text)}})
	}
	return request
}

// unfolded is the evidence that the original went to the model. There is none
// if the host may have cut it.
func unfolded(result ToolResult, text string) *ibidv1.Item {
	if limit := result.SizeCap.MaxChars; limit > 0 && (len(text) > limit || result.FirstLine > 0) {
		return nil
	}
	item := Item{Text: text, CallID: result.CallID, Tool: result.Tool, Arguments: result.Arguments}.inFull()
	item.Receipt = rand.Text()
	return item
}

// take fills in the service's answer, unless that does not fit what was sent.
func (r *Reply) take(response *ibidv1.TransformToolResultResponse) error {
	content := response.GetContent()
	if len(content) != 0 && len(content) != len(r.Blocks) {
		return fmt.Errorf("the service answered %d blocks with %d", len(r.Blocks), len(content))
	}
	var references []Reference
	for _, reference := range response.GetReferences() {
		block := int(reference.GetBlock())
		if block >= len(content) {
			return fmt.Errorf("the service's reference %s lies outside the result", reference.GetId())
		}
		references = append(references, Reference{
			ID: reference.GetId(), Marker: string(reference.GetMarker()), Text: string(reference.GetText()),
			Block: block, Start: int(reference.GetStart()),
		})
	}
	if len(content) > 0 {
		r.Blocks = make([]string, len(content))
		for i, block := range content {
			r.Blocks[i] = string(block.GetText())
		}
		r.Text = strings.Join(r.Blocks, "\n")
	}
	r.PassReason = enumword.PassReason(response.GetPassReason())
	r.References = references
	r.FirstLine = int(response.GetFirstLine())
	r.Budget = budgetOf(response.GetBudget())
	r.TokensIn, r.TokensOut = int(response.GetTokensIn()), int(response.GetTokensOut())
	for _, stage := range response.GetStages() {
		r.Stages = append(r.Stages, Stage{
			Name:      stage.GetStage(),
			TokensIn:  int(stage.GetTokensIn()),
			TokensOut: int(stage.GetTokensOut()),
		})
	}
	r.Redacted, r.KeepOriginal = response.GetRedacted(), response.GetKeepOriginal()
	if response.IsError != nil {
		r.IsError = response.GetIsError()
	}
	r.arrival.item = &ibidv1.Item{Receipt: response.GetReceipt()}
	return nil
}

// Unfolded returns Text with each reference's marker swapped for its text. That is
// the result as it went in, unless another stage changed it.
func (r Reply) Unfolded() string {
	var out strings.Builder
	rest := r.Text
	for _, reference := range r.References {
		before, after, _ := strings.Cut(rest, reference.Marker)
		out.WriteString(before)
		out.WriteString(reference.Text)
		rest = after
	}
	return out.String() + rest
}
