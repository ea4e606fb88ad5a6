package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/budget"
)

const (
	// turnLasts is how long after an agent's request its host may still make others on the side.
	turnLasts = 10 * time.Minute
	maxTurns  = 4096
)

// refusal says why no new turn may begin, or nothing. It also announces what a changed config
// has done to the limits. A context's fill refuses nothing, since only a prompt can lower it.
func (p *Pipeline) refusal(ctx context.Context, s *scope) string {
	if probe.Is(s.key.Session.ID) {
		return ""
	}
	gauges, err := p.book(s).Gauges(ctx, s.key.Session.ID)
	if err != nil {
		slog.Warn("a prompt went unchecked by the budgets", "error", err)
		return ""
	}
	p.announce(ctx, s, gauges)
	if !s.refuses() || budget.Worst(gauges) != budget.Passed {
		return ""
	}
	passed := budget.Pressing(gauges)[0]
	otherwise := map[string]string{
		budget.Session: "begin a new session", budget.Day: "wait until tomorrow", budget.Month: "wait until next month",
	}[passed.Span]
	return fmt.Sprintf("ibid refused this prompt. %s Raise %s in ibid's config, or %s.",
		passed.Sentence(), passed.Key(), otherwise)
}

func (s *scope) refuses() bool {
	return s.config.Budget.Action == config.RefuseAction && !s.config.Paused
}

// RefuseConversation says why a whole request must not be sent, or nothing. Only one that begins
// a user's turn is refused, so that the work in progress is not lost.
func (p *Pipeline) RefuseConversation(ctx context.Context, target Target, c llm.Conversation) (string, error) {
	if p.config().For(target.Tenant).Budget.Action != config.RefuseAction || c.DryRun {
		return "", nil
	}
	isNamed := target.Session != ""
	if !isNamed {
		target.Session = cmp.Or(c.Name(c.Identities()), unnamedSession)
	}
	s, err := p.newScope(target)
	if err != nil {
		return "", err
	}
	// During a turn, a host asks for titles, summaries of pages and checks of commands. Those
	// have no history and offer no shell.
	isAgents := c.WayBack != llm.AskAgain
	latest, inTurn := p.turns.Get(s.key.Session)
	isAside := inTurn && p.now().Sub(latest) < turnLasts && !isAgents && c.Answered() == 0
	// A sub-agent's prompt is written by the model.
	if c.EndsWithPrompt() && s.key.Context == defaultContext && !isAside {
		if reason := p.refusal(ctx, s); reason != "" {
			p.turns.Remove(s.key.Session)
			return reason, nil
		}
	}
	if isAgents && isNamed {
		p.turns.Add(s.key.Session, p.now())
	}
	return "", nil
}
