package pipeline

import (
	"context"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// Transform applies the evidence, runs each result through the stages, and records the
// replies as pending, all in one commit. No result of the list is a source for another,
// since none has arrived yet.
func (p *Pipeline) Transform(
	ctx context.Context, target Target, evidence Evidence, results ...Result,
) (Outcome, error) {
	s, err := p.newScope(target)
	if err != nil {
		return Outcome{}, err
	}
	jobs, err := prepare(ctx, s, results)
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	err = p.transact(ctx, s.header, func(t *txn) (err error) {
		in, done := p.newIntake(ctx, t, s, jobs)
		defer done()
		outcome, err = transform(ctx, in, evidence, jobs)
		return err
	})
	if err == nil {
		p.announceText(ctx, s, outcome.Standing)
	}
	for i, reply := range outcome.Replies {
		p.handled.note(target.Tenant, results[i].CallID, reply.digest)
	}
	return outcome, err
}

// prepare does all the work that needs no lock.
func prepare(ctx context.Context, s *scope, results []Result) ([]*job, error) {
	jobs := make([]*job, len(results))
	for i, result := range results {
		if err := checkResult(result); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		jobs[i] = newJob(s, result)
		if err := runStages(ctx, jobs[i]); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

func transform(ctx context.Context, in *intake, evidence Evidence, jobs []*job) (Outcome, error) {
	m, err := newMeter(ctx, in.txn, in.scope)
	if err != nil {
		return Outcome{}, err
	}
	wanted := in.applyEvidence(evidence)
	if evidence.HasLive {
		if _, err := renewMarkers(ctx, in.txn); err != nil {
			return Outcome{}, err
		}
	}
	var replies []Reply
	var advice string
	for i, prepared := range jobs {
		j := *prepared
		j.txn, j.meter = in.txn, m
		if i == 0 {
			advice = adviceOnResult(&in.txn.ledger, evidence, &j)
		}
		reply, err := answer(ctx, in, &j)
		if err != nil {
			return Outcome{}, err
		}
		replies = append(replies, reply)
		m.expect(reply)
	}
	return Outcome{Standing: m.standing(wanted), Replies: replies, Advice: advice}, nil
}

// answer gives the earlier reply if the job is a retry, and otherwise makes one.
func answer(ctx context.Context, in *intake, j *job) (Reply, error) {
	t := j.txn
	if earlier := t.ledger.LastPending(j.retries); earlier != nil {
		unfolded, ok, err := replayable(ctx, j, earlier)
		if err != nil {
			return Reply{}, err
		}
		if ok {
			return replyOf(earlier.Item, unfolded, j.scope), nil
		}
		t.apply(stored.Withdraw(earlier.Number))
		t.spend(-int64(earlier.Reply.GetTokensIn()))
	} else {
		if j.ArgumentsAreSource && len(j.Arguments) > 0 {
			in.addText(j.input(), nil)
		}
		chargeCommand(ctx, j)
	}
	item, err := decide(ctx, j)
	if err != nil {
		return Reply{}, err
	}
	return replyOf(item, j.best.blocks, j.scope), nil
}

// decide runs the stages that are left, and records the outcome as a pending item.
func decide(ctx context.Context, j *job) (*stored.Item, error) {
	if isOverBudget(j) {
		j.policy.Profile = config.Lean
	}
	if err := runStages(ctx, j); err != nil {
		return nil, err
	}
	return recordReply(j)
}

// isOverBudget reports whether the result passes a limit whose action is lean.
func isOverBudget(j *job) bool {
	if j.scope.config.Budget.Action != config.LeanAction || j.policy.Profile == config.Observe {
		return false
	}
	size := int64(j.base.out.tokens)
	_, limits := j.meter.with(size, size)
	_, passed := budget.FirstPassed(limits)
	return passed || budget.Worst(j.meter.billed) == budget.Passed
}

// replayable returns the blocks that dedup got for an earlier reply, if its bytes are
// still right: its sources last, and it hides what must now be hidden.
func replayable(ctx context.Context, j *job, earlier *ledger.Item) (unfolded blocks, ok bool, err error) {
	if redacts(j.base.stages) != redacts(earlier.Reply.GetStages()) {
		return nil, false, nil
	}
	intact, err := sourcesRemain(ctx, j.txn, earlier)
	if err != nil || !intact {
		return nil, false, err
	}
	sizes := earlier.Reply.GetBlockSizes()
	if len(sizes) == 0 {
		return j.base.blocks, len(j.base.stages) == 0, nil
	}
	texts, err := j.txn.readTexts(ctx, []*ledger.Item{earlier})
	if err != nil || texts[0] == "" {
		return nil, false, err
	}
	return splitBlocks(texts[0], sizes), true, nil
}

func redacts(stages []*stored.Stage) bool {
	return len(stages) > 0 && stages[0].GetName() == redactStage
}
