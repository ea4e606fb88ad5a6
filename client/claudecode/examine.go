package claudecode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/marker"
)

const probeTime = 30 * time.Second

// switches are the settings that keep the plugin, or part of it, from running.
var switches = []struct {
	key    string
	level  setup.Level
	effect string
}{
	{"disableAllHooks", setup.Problem, "ibid never runs"},
	{"allowManagedHooksOnly", setup.Problem, "ibid's hooks do not run"},
	{"allowManagedModsOnly", setup.Warning, "only ibid's classic hooks run"},
}

var redactionGap = setup.Warn(
	"redaction does not cover files that Claude Code attaches, or long output that it saves to disk; "+
		"on classic hooks it also misses failed calls, and tools other than MCP's and "+
		strings.Join(replaceableTools, ", "),
	"use a version of Claude Code that loads hooks modules, and keep secrets out of attached files")

func examineRoundTrip(ctx context.Context, env setup.Env) setup.Finding {
	if err := roundTrip(ctx, env); err != nil {
		return setup.Fail(err.Error(), "ibid install "+name+", and see "+env.Home.Log())
	}
	return setup.Pass("the installed hook folded a repeat, and the installed MCP server expanded it")
}

func (s settings) examine() (findings []setup.Finding) {
	for _, off := range switches {
		if value, file := s.value(off.key); value.Kind() == 't' {
			what := fmt.Sprintf("%s sets %s, so %s", file, off.key, off.effect)
			findings = append(findings, setup.Finding{Level: off.level, What: what, Fix: "remove that setting"})
		}
	}
	if file, disabled := s.disables("ibid" + skillsSuffix); disabled {
		findings = append(findings, setup.Fail(file+" disables the plugin", "claude plugin enable ibid"+skillsSuffix))
	}
	for _, layer := range s.layers {
		for _, rule := range field[[]string](field[fields](layer.fields, "permissions"), "deny") {
			if coversExpand(rule) {
				what := fmt.Sprintf("%s denies %s, so the model cannot expand markers", layer.path, rule)
				findings = append(findings, setup.Fail(what, "remove that rule"))
			}
		}
	}
	for _, competitor := range s.competitors() {
		findings = append(findings, setup.Warn(fmt.Sprintf("%s. %s", competitor, rivalCost),
			`update Claude Code, or give that hook "async": true if it only watches`))
	}
	return findings
}

// coversExpand reports whether a permission rule names the expand tool, its server, or a prefix of it.
func coversExpand(rule string) bool {
	if prefix, isWildcard := strings.CutSuffix(rule, "*"); isWildcard {
		return strings.HasPrefix(mcpExpand, prefix)
	}
	return rule == mcpExpand || strings.HasPrefix(mcpExpand, rule+"__")
}

// roundTrip runs the commands that the installed files name, as the host would.
func roundTrip(ctx context.Context, env setup.Env) error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	root := pluginFolder(env)
	probe := setup.NewProbe()
	defer os.Remove(statePath(env.Home, probe.Session) + ".lock")
	defer forget(env.Home, probe.Session)

	call := func(id string, response any) object {
		return object{"tool_name": "Bash", "tool_use_id": id, "tool_input": object{"command": id}, "tool_response": response}
	}
	var reply string
	for _, step := range []struct {
		event   string
		payload object
	}{
		{"PostToolUse", call("first", object{"stdout": probe.Text})},
		{"PostToolBatch", object{"tool_calls": []object{call("first", probe.Text)}}},
		{"PostToolUse", call("second", object{"stdout": probe.Text})},
	} {
		step.payload["hook_event_name"] = step.event
		step.payload["session_id"] = probe.Session
		var err error
		reply, err = runInstalledHook(ctx, root, step.event, indented(step.payload))
		if err != nil {
			return fmt.Errorf("the installed %s hook: %w", step.event, err)
		}
	}
	var expansion string
	if ids := dedup.MarkerIDs(reply); len(ids) > 0 {
		var err error
		expansion, err = runInstalledExpand(ctx, root, ids[0])
		if err != nil {
			return fmt.Errorf("the installed MCP server: %w", err)
		}
	}
	return probe.Check(reply, expansion)
}

func runInstalledHook(ctx context.Context, root, event string, payload []byte) (string, error) {
	var handlers []fields
	installed := readSource(filepath.Join(root, "hooks", "hooks.json"))
	for _, group := range field[[]fields](field[fields](installed.fields, "hooks"), event) {
		handlers = slices.Concat(handlers, field[[]fields](group, "hooks"))
	}
	if len(handlers) == 0 {
		return "", errors.New("it is missing")
	}
	var stderr strings.Builder
	command := setup.ProbeCommand(ctx, "sh", "-c", field[string](handlers[0], "command"))
	command.Stdin, command.Stderr = bytes.NewReader(payload), &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return string(out), nil
}

func runInstalledExpand(ctx context.Context, root, id string) (string, error) {
	server := field[fields](field[fields](readSource(filepath.Join(root, ".mcp.json")).fields, "mcpServers"), "ibid")
	command := setup.ProbeCommand(ctx, field[string](server, "command"), field[[]string](server, "args")...)
	transport := &mcp.CommandTransport{Command: command}
	connection, err := mcp.NewClient(&mcp.Implementation{Name: "ibid-doctor"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", err
	}
	defer connection.Close()
	result, err := connection.CallTool(ctx, &mcp.CallToolParams{Name: marker.ExpandTool, Arguments: object{"id": id}})
	if err != nil {
		return "", err
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			return text.Text, nil
		}
	}
	return "", errors.New("its answer has no text")
}
