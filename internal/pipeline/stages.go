package pipeline

import (
	"context"
	"log/slog"
	"runtime/debug"
)

// The stages' names, as records and replies give them.
const (
	redactStage   = "redact"
	commandStage  = "command"
	tidyStage     = "tidy"
	leanStage     = "lean"
	dedupStage    = "dedup"
	annotateStage = "annotate"
)

// stages is the way of every result, in order.
var stages = []stage{
	{name: redactStage, applies: always, run: runRedact},
	{name: commandStage, applies: wantsCommand, run: runCommand},
	{name: tidyStage, applies: wantsTidy, run: runTidy, dispensable: true},
	{name: leanStage, applies: wantsLean, run: runLean, dispensable: true, needsContext: true},
	{name: dedupStage, applies: wantsDedup, run: runDedup, needsContext: true},
	{name: annotateStage, applies: wantsNote, run: runAnnotate, needsContext: true},
}

type stage struct {
	name    string
	applies func(*job) bool
	run     func(context.Context, *job) error
	// needsContext means that it reads what the context holds, so it runs under the lock.
	needsContext bool
	// dispensable means that the result goes on without it if it hits a bug.
	dispensable bool
}

func always(*job) bool { return true }

// runStages runs each stage that applies and has not run yet. It is called before the
// context is locked, when it stops at the first stage that needs the lock, and again after.
func runStages(ctx context.Context, j *job) error {
	for i, stage := range stages {
		if err := ctx.Err(); err != nil {
			return err
		}
		if stage.needsContext && j.txn == nil {
			return nil
		}
		if j.ran&(1<<i) != 0 || !stage.applies(j) {
			continue
		}
		j.ran |= 1 << i
		if err := stage.runOn(ctx, j); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s stage) runOn(ctx context.Context, j *job) error {
	if s.dispensable {
		defer logPanic("the " + s.name + " stage")
	}
	return s.run(ctx, j)
}

// logPanic, when deferred, ends a panic and logs it.
func logPanic(what string) {
	if cause := recover(); cause != nil {
		slog.Error(what+" panicked", "cause", cause, "stack", string(debug.Stack()))
	}
}
