package client

import (
	"cmp"
	"context"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// Usage is what a provider says that it billed for one request.
type Usage struct {
	// Receipt makes a usage that is reported twice count once. The id of the provider's reply will do.
	Receipt string
	Model   string
	// Input leaves out what was read from the cache or written to it. OpenAI's and Gemini's
	// counts of input include those, and Anthropic's does not.
	Input, CacheRead, CacheWrite int
	// CacheWriteHour is the part of CacheWrite that is kept for an hour.
	CacheWriteHour int
	// Output includes thinking.
	Output int
	// Aside means that the request was no turn of the context, as one for a title or a summary is not.
	Aside bool
	// AnswerCallID is the id of the first tool call in the reply. It is needed only if that call's
	// result has been passed on already.
	AnswerCallID string
}

// ReportUsage records what a request was billed, for reports and budgets. Call it when the reply has
// come, before its tools run. A [Transport] reports its own requests.
func (c *Context) ReportUsage(ctx context.Context, usage Usage) error {
	ctx, cancel := context.WithTimeout(ctx, c.client.timeout)
	defer cancel()
	// The service must first know what the request held.
	if err := c.Flush(ctx); err != nil {
		return err
	}
	_, err := call(ctx, c.client, c.client.service.ReportContext, &ibidv1.ReportContextRequest{
		Session: c.session, Context: c.name, Settings: c.client.settings,
		Usage: &ibidv1.Usage{
			Receipt:              identifier(cmp.Or(usage.Receipt, newReceipt())),
			Model:                validUTF8(usage.Model),
			InputTokens:          clampUint32(usage.Input),
			CacheReadTokens:      clampUint32(usage.CacheRead),
			CacheWriteTokens:     clampUint32(usage.CacheWrite),
			CacheWriteHourTokens: clampUint32(usage.CacheWriteHour),
			OutputTokens:         clampUint32(usage.Output),
			InContext:            !usage.Aside,
			AnswerCallId:         identifier(usage.AnswerCallID),
		},
	})
	if err != nil {
		c.client.noteMiss(err)
	}
	return err
}
