package sight

import "github.com/ibid/ibid/internal/replay/event"

// Step is one model call, or one event between two calls.
type Step struct {
	// IsCall means that Events are the call's usage, if that was recorded, and all that the model wrote in it.
	IsCall bool
	Events []event.Event
}

// Steps puts a session's events in the order of its requests. A log may list a call's second tool
// call after the first one's result. Without usage, a call begins wherever the model begins to write.
func Steps(events []event.Event) (steps []Step) {
	hasUsage := map[string]bool{}
	for _, e := range events {
		hasUsage[e.Context] = hasUsage[e.Context] || isTurn(e)
	}
	// open has, by context, the index of the call that the model's next words belong to.
	open := map[string]int{}
	for _, e := range events {
		at, isOpen := open[e.Context]
		byModel := e.Kind == event.Call || e.Kind == event.Assistant
		switch {
		case byModel && isOpen:
			steps[at].Events = append(steps[at].Events, e)
			continue
		case isTurn(e), byModel && !hasUsage[e.Context]:
			open[e.Context] = len(steps)
			steps = append(steps, Step{IsCall: true, Events: []event.Event{e}})
			continue
		case e.Kind == event.User, e.Kind == event.Compaction, e.Kind == event.Result && !hasUsage[e.Context]:
			delete(open, e.Context)
		}
		steps = append(steps, Step{Events: []event.Event{e}})
	}
	return steps
}

func isTurn(e event.Event) bool {
	return e.Kind == event.Usage && !e.Usage.Aside && e.Usage.Input+e.Usage.CacheRead+e.Usage.CacheWrite > 0
}
