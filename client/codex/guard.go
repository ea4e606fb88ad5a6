package codex

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/jsonx"
)

const (
	guardEvent = "PreToolUse"
	// guardKey is Codex's name for the first such hook on its command line.
	guardKey = "/<session-flags>/config.toml:pre_tool_use:0:0"
	// guardSeconds is only a backstop: the hook keeps its own deadline.
	guardSeconds = 60
)

func deny(reason string) any {
	return object{"hookSpecificOutput": object{
		"hookEventName": guardEvent, "permissionDecision": "deny", "permissionDecisionReason": reason,
	}}
}

// guardOverrides add the marker guard. Codex runs a hook only if its hash is trusted, so they also
// vouch for this one hook, for this run. Every other hook needs the user's trust as before.
func guardOverrides(env setup.Env) []string {
	hooks := []object{{"type": "command", "command": env.HookCommand(name), "timeout": guardSeconds, "async": false}}
	// Strings and numbers always encode.
	identity, _ := json.Marshal(
		object{"event_name": "pre_tool_use", "hooks": hooks}, jsonx.Lenient, json.Deterministic(true))
	hash := fmt.Sprintf("sha256:%x", sha256.Sum256(identity))
	return []string{
		"hooks." + guardEvent + "=" + inline([]object{{"hooks": hooks}}),
		"hooks.state=" + inline(object{guardKey: object{"trusted_hash": hash}}),
	}
}
