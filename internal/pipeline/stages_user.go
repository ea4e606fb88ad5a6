package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stage/annotate"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/internal/text/terminal"
)

// These are the stages that the user switches on. They apply even if the result grows.

func runRedact(_ context.Context, j *job) error {
	redactor := j.scope.redactor.For(j.call.Path)
	if j.CannotReplace {
		j.secret = j.secret || redactor.Finds(j.base.text)
		return nil
	}
	if redacted, changed := j.rewritten(j.base, redactStage, redactor.Blocks(j.base.blocks)); changed {
		j.setBase(redacted)
	}
	return nil
}

// mayChange reports whether the user's command or note can reach the model.
func mayChange(j *job) bool {
	return !j.CannotReplace && !j.call.Expansion && !j.isMessage && len(j.Blocks) > 0
}

func wantsCommand(j *job) bool {
	switchedOff := j.policy.ChoseObserve || j.policy.ChoseExempt
	return mayChange(j) && !switchedOff && command.Wants(j.scope.config.Command, config.ResultEvent)
}

func runCommand(ctx context.Context, j *job) error {
	s := j.scope
	event := s.event(config.ResultEvent)
	event.Tool, event.CallID, event.Args = j.Tool, j.CallID, s.redacted(j.Arguments)
	event.Text, event.IsError = &j.base.text, j.failed
	answer := command.Ask(ctx, s.config.Command, event)
	if answer.IsError != nil {
		j.failed = *answer.IsError
	}
	if answer.Text == nil || *answer.Text == j.base.text {
		return nil
	}
	// Providers refuse an empty text block.
	content := slices.Repeat(blocks{"(see above)"}, len(j.base.blocks))
	content[0] = s.redactor.Text(*answer.Text)
	answered, _ := j.rewritten(j.base, commandStage, content)
	j.setBase(answered)
	return nil
}

func (s *scope) annotates() bool {
	return s.config.Annotate.Template != "" || s.config.Budget.Action == config.AnnotateAction
}

// wantsNote leaves out a host that numbers lines, which would show a note as part of the file.
func wantsNote(j *job) bool {
	return j.scope.annotates() && mayChange(j) && j.policy.Profile != config.Observe &&
		j.FirstLine == 0 && !j.call.IsReadBack(j.scope.host)
}

func runAnnotate(_ context.Context, j *job) error {
	note := wordNote(j)
	if note == "" {
		return nil
	}
	noted := j.best
	last := len(noted.blocks) - 1
	at, insertion := annotate.Place(noted.blocks[last], note)
	if insertion == "" {
		return nil
	}
	noted.note = []marker.Span{{Marker: insertion, Block: last, Start: at, End: at}}
	noted = j.counted(noted, annotateStage)
	if noted.out.cut == nil {
		j.best = noted
	}
	return nil
}

// wordNote fills in the user's template, and adds the budget's warning.
func wordNote(j *job) string {
	size := int64(j.best.out.tokens)
	use, limits := j.meter.with(size, size)
	values := map[string]string{
		"tool":   toolcall.InertName(j.call.Name),
		"tokens": terminal.Number(size),
		"saved":  terminal.Number(int64(j.plain.tokens) - size),
	}
	used := map[string]uint64{budget.Context: use.Fill, budget.Session: use.Session, budget.Day: use.Day}
	for name, tokens := range used {
		values[name+"_used"] = terminal.Number(tokens)
		values[name+"_left"] = "unlimited"
	}
	for _, limit := range limits {
		values[limit.Name+"_left"] = terminal.Number(limit.Tokens - min(limit.Used, limit.Tokens))
	}
	note := j.scope.config.Annotate.Template.Fill(values)
	if j.scope.config.Budget.Action != config.AnnotateAction {
		return note
	}
	if budget.Worst(j.meter.billed) == budget.Passed {
		passed := budget.Pressing(j.meter.billed)[0]
		kind := map[budget.Measure]string{budget.Cost: "money", budget.BilledTokens: "billed tokens"}[passed.Measure]
		return note + fmt.Sprintf(" The user's budget in %s for this %s is passed: %s.", kind, passed.Span, passed.Amounts())
	}
	if passed, found := budget.FirstPassed(limits); found {
		note += fmt.Sprintf(" The user's token budget for this %s is passed: %s of %s.",
			passed.Name, terminal.Number(passed.Used), terminal.Number(passed.Tokens))
	}
	return note
}
