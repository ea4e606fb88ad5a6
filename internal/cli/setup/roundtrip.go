package setup

import (
	"context"
	"fmt"
)

// ScriptRoundTrip sends a new probe through a plugin's script, as [Probe.RunScript] does,
// and words the outcome. env is added to the script's environment.
func ScriptRoundTrip(ctx context.Context, fix string, env []string, program, script string) Finding {
	probe := NewProbe()
	probe.env = env
	log, err := probe.RunScript(ctx, program, script)
	if err == nil {
		return Pass("the plugin folds a repeat and expands it")
	}
	what := fmt.Sprintf("the round trip through the plugin failed in %s: %v", program, err)
	if log != "" {
		what += fmt.Sprintf(": %.400s", log)
	}
	return Fail(what, fix)
}
