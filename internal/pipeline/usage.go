package pipeline

import (
	"cmp"
	"context"

	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// RecordUsage notes what a provider billed for a request, and changes nothing that the context
// holds. Requests with no session share one for each day, so that it expires like any other.
func (p *Pipeline) RecordUsage(ctx context.Context, target Target, usage *stored.Usage) (redacting bool, err error) {
	target.Session = cmp.Or(target.Session, "other-requests-"+budget.DayOf(p.now()))
	s, err := p.newScope(target)
	if err != nil {
		return false, err
	}
	usage.Receipt = shortID(usage.GetReceipt())
	usage.Model = shortID(usage.GetModel())
	usage.AnswerCallId = shortID(usage.GetAnswerCallId())
	s.usage = p.echoes.once(s.key, usage)
	return s.config.Redact.Enabled, p.transact(ctx, s.header, func(*txn) error { return nil })
}
