package pipeline

import (
	"context"
	"log/slog"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
)

const maxKnownStates = 4096

// announcer tells the log and the user's command when a limit changes its state.
type announcer struct {
	// known spares the store a question while a state stays the same.
	known *lru.Cache[toldKey, budget.State]

	// mu is held while a change is noted, and guards told.
	mu sync.Mutex
	// told is closed once the command has had the latest event.
	told chan struct{}
}

type toldKey struct{ tenant, name string }

func (p *Pipeline) book(s *scope) budget.Book {
	return budget.Book{Store: p.store, Tenant: s.key.Session.Tenant, Config: s.config, Now: p.now()}
}

// announceText follows a request that may have added text to a context.
func (p *Pipeline) announceText(ctx context.Context, s *scope, standing Standing) {
	p.announce(ctx, s, budget.OfText(s.config.Budget, standing.Use, s.key.Session.ID, s.key.Context))
}

// announce cannot fail its request, which has been recorded already.
func (p *Pipeline) announce(ctx context.Context, s *scope, gauges []budget.Gauge) {
	if len(gauges) == 0 || probe.Is(s.key.Session.ID) {
		return
	}
	book := p.book(s)
	for _, g := range gauges {
		key := toldKey{book.Tenant, book.ToldName(g)}
		if known, _ := p.announcer.known.Get(key); known == g.State {
			continue
		}
		if err := p.announcer.tell(ctx, s, book, g); err != nil {
			slog.Warn("a budget's state was not noted", "limit", g.Key(), "error", err)
			continue
		}
		p.announcer.known.Add(key, g.State)
	}
}

func (a *announcer) tell(ctx context.Context, s *scope, book budget.Book, g budget.Gauge) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	before, err := book.Tell(ctx, g)
	if err != nil || before == g.State {
		return err
	}
	level := slog.LevelWarn
	if g.State == budget.OK {
		level = slog.LevelInfo
	}
	slog.Log(ctx, level, "budget "+string(g.State), "limit", g.Key(), "used", g.Amounts(), "was", string(before),
		"tenant", book.Tenant, "session", s.key.Session.ID)
	if !command.Wants(s.config.Command, config.BudgetEvent) {
		return nil
	}
	event := s.event(config.BudgetEvent)
	event.Text = new(g.Sentence())
	event.Budget = budgetEvent{Gauge: g, Key: g.Key(), Was: before, Tenant: book.Tenant}
	// No request waits for the command, which still gets its events in order.
	previous, done := a.told, make(chan struct{})
	a.told = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		command.Ask(context.WithoutCancel(ctx), s.config.Command, event)
	}()
	return nil
}

// budgetEvent is what the user's command reads of a change.
type budgetEvent struct {
	Key string `json:"key"`
	budget.Gauge
	Was    budget.State `json:"was"`
	Tenant string       `json:"tenant"`
}
