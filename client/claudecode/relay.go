package claudecode

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	baseURLVariable = "ANTHROPIC_BASE_URL"
	defaultUpstream = "https://api.anthropic.com"
	settingsFlag    = "--settings"
)

// cloudSwitches each make the host ignore baseURLVariable.
var cloudSwitches = []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"}

// offBehindProxy turn on what some versions of the host turn off for any base URL but the default.
var offBehindProxy = []string{"ENABLE_TOOL_SEARCH", "CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING"}

func prepareRun(run *setup.Run) error {
	given, otherArgs := cutSettingsFlag(run.Args)
	s := settingsHere(run.Env).withFlag(given)
	for _, name := range cloudSwitches {
		if value, _ := s.variable(name); slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value)) {
			return fmt.Errorf("with %s the host's requests do not reach the proxy: use ibid install claude-code", name)
		}
	}
	upstream, file := s.variable(baseURLVariable)
	if strings.HasPrefix(file, managedDir()) {
		return fmt.Errorf("%s fixes %s: use ibid install claude-code", file, baseURLVariable)
	}
	baseURL := run.Serve(setup.Route{Name: "anthropic", Upstream: cmp.Or(upstream, defaultUpstream)})
	run.Setenv(baseURLVariable, baseURL)
	for _, name := range offBehindProxy {
		if value, _ := s.variable(name); value == "" && upstream == "" {
			run.Setenv(name, "true")
		}
	}
	if file != "" {
		// A settings file outranks the environment, and the flag outranks the user's files.
		path, err := run.WriteFile("settings.json", withVariable(given.fields, baseURLVariable, baseURL))
		if err != nil {
			return err
		}
		run.Args = append([]string{settingsFlag + "=" + path}, otherArgs...)
	}
	if _, disabled := s.disables("ibid" + skillsSuffix); isOurs(pluginFolder(run.Env)) && !disabled {
		return nil
	}
	return addExpandTool(run)
}

// addExpandTool joins each flag to its value, or the flag would take the user's prompt as a second value.
func addExpandTool(run *setup.Run) error {
	server := run.MCPServer()
	path, err := run.WriteFile("mcp.json", indented(object{"mcpServers": object{
		"ibid": object{"command": server.Command, "args": server.Args, "env": server.Env},
	}}))
	run.Args = slices.Insert(run.Args, 0, "--mcp-config="+path, "--allowedTools=mcp__ibid__"+marker.ExpandTool)
	return err
}

// cutSettingsFlag returns the settings that the arguments give, as a file or as JSON, and the other arguments.
func cutSettingsFlag(args []string) (given source, others []string) {
	for i := 0; i < len(args); i++ {
		value, isJoined := strings.CutPrefix(args[i], settingsFlag+"=")
		switch {
		case args[i] == "--":
			return given, append(others, args[i:]...)
		case isJoined:
			given = settingsGivenAs(value)
		case args[i] == settingsFlag && i+1 < len(args):
			i++
			given = settingsGivenAs(args[i])
		default:
			others = append(others, args[i])
		}
	}
	return given, others
}

func settingsGivenAs(value string) source {
	if parsed, isJSON := decode[fields]([]byte(value)); isJSON {
		return source{settingsFlag, parsed}
	}
	return readSource(value)
}

// withFlag puts the flag's settings in their place, below the managed ones.
func (s settings) withFlag(given source) settings {
	managed := slices.IndexFunc(s.layers, func(layer source) bool { return strings.HasPrefix(layer.path, managedDir()) })
	s.layers = slices.Insert(s.layers, managed, given)
	return s
}

// variable returns a variable as the host will see it, and the settings file that sets it, if one does.
func (s settings) variable(name string) (value, file string) {
	raw, file := s.value("env", name)
	if file == "" {
		return os.Getenv(name), ""
	}
	if text, isText := decode[string](raw); isText {
		return text, file
	}
	return string(raw), file
}

func withVariable(given fields, name, value string) []byte {
	variables := object{}
	for key, old := range field[fields](given, "env") {
		variables[key] = old
	}
	variables[name] = value
	merged := object{}
	for key, old := range given {
		merged[key] = old
	}
	merged["env"] = variables
	return indented(merged)
}
