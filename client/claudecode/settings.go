package claudecode

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
	"github.com/ibid/ibid/internal/text/textfile"
)

const configVariable = "CLAUDE_CONFIG_DIR"

// configDir is the folder of the user's Claude Code settings.
func configDir(userHome string) string {
	return cmp.Or(os.Getenv(configVariable), filepath.Join(userHome, ".claude"))
}

func managedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// source is a JSON file of the host's.
type source struct {
	path string
	fields
}

// readSource gives no fields for a file that is missing or broken, which the host ignores too.
func readSource(path string) source {
	data, _ := textfile.ReadFile(path)
	parsed, ok := decode[fields](data)
	if ok {
		return source{path, parsed}
	}
	if doc, err := jsonedit.Parse(data); err == nil {
		// It has comments. To heed such a file is the safe mistake.
		root, _ := doc.Get()
		parsed, _ = decode[fields](encode(root))
	}
	return source{path, parsed}
}

// settings are the host's, in rising order of precedence.
type settings struct {
	config, project string
	layers          []source
}

func loadSettings(config, project string) settings {
	paths := []string{filepath.Join(config, "settings.json")}
	if project != "" {
		folder := filepath.Join(project, ".claude")
		paths = append(paths, filepath.Join(folder, "settings.json"), filepath.Join(folder, "settings.local.json"))
	}
	paths = append(paths, filepath.Join(managedDir(), "managed-settings.json"))
	paths = append(paths, entriesOf(filepath.Join(managedDir(), "managed-settings.d"))...)
	s := settings{config: config, project: project}
	for _, path := range slices.Compact(paths) {
		s.layers = append(s.layers, readSource(path))
	}
	return s
}

func entriesOf(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // no folder, no entries
	for _, entry := range entries {
		paths = append(paths, filepath.Join(folder, entry.Name()))
	}
	return paths
}

// value returns the setting in force at a path of keys, and its file.
func (s settings) value(keys ...string) (value jsontext.Value, file string) {
	for _, layer := range slices.Backward(s.layers) {
		parent := layer.fields
		for _, key := range keys[:len(keys)-1] {
			parent = field[fields](parent, key)
		}
		if value, ok := parent[keys[len(keys)-1]]; ok {
			return value, layer.path
		}
	}
	return nil, ""
}

func (s settings) disables(plugin string) (file string, disabled bool) {
	value, file := s.value("enabledPlugins", plugin)
	return file, value.Kind() == 'f'
}

// pluginFolders returns the folders of the other plugins that the host may load.
func (s settings) pluginFolders() []string {
	folders := filepath.SplitList(os.Getenv("CLAUDE_CODE_PLUGIN_DIRS"))
	skills := entriesOf(filepath.Join(s.config, "skills"))
	if s.project != "" {
		skills = append(skills, entriesOf(filepath.Join(s.project, ".claude", "skills"))...)
	}
	for _, folder := range skills {
		if _, disabled := s.disables(filepath.Base(folder) + skillsSuffix); !disabled && folder != pluginDir(s.config) {
			folders = append(folders, folder)
		}
	}
	root := cmp.Or(os.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(s.config, "plugins"))
	installed := field[map[string][]fields](readSource(filepath.Join(root, "installed_plugins.json")).fields, "plugins")
	for _, plugin := range slices.Sorted(maps.Keys(installed)) {
		if _, disabled := s.disables(plugin); !disabled {
			for _, install := range installed[plugin] {
				folders = append(folders, field[string](install, "installPath"))
			}
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
}

// hookSources returns a plugin's files that may declare hooks.
func hookSources(folder string) []source {
	manifest := readSource(filepath.Join(folder, ".claude-plugin", "plugin.json"))
	sources := []source{manifest, readSource(filepath.Join(folder, "hooks", "hooks.json"))}
	declared, ok := decode[[]jsontext.Value](manifest.fields["hooks"])
	if !ok {
		declared = []jsontext.Value{manifest.fields["hooks"]}
	}
	for _, value := range declared {
		if path, isPath := decode[string](value); isPath {
			sources = append(sources, readSource(filepath.Join(folder, path)))
		} else if ok {
			sources = append(sources, source{manifest.path, fields{"hooks": value}})
		}
	}
	return sources
}

// rival is another PostToolUse hook. Whether it rewrites results cannot be told.
type rival struct{ file, matcher, target string }

func (r rival) String() string {
	return fmt.Sprintf("%s has another PostToolUse hook for %q: %.80s", r.file, cmp.Or(r.matcher, "*"), r.target)
}

func (s settings) rivals() (rivals []rival) {
	sources := slices.Clone(s.layers)
	for _, folder := range s.pluginFolders() {
		sources = append(sources, hookSources(folder)...)
	}
	for _, file := range sources {
		for _, r := range file.rivals() {
			if !slices.Contains(rivals, r) {
				rivals = append(rivals, r)
			}
		}
	}
	return rivals
}

func (s source) rivals() (rivals []rival) {
	for _, group := range field[[]fields](field[fields](s.fields, "hooks"), "PostToolUse") {
		for _, handler := range field[[]fields](group, "hooks") {
			target := cmp.Or(field[string](handler, "command"), field[string](handler, "url"), field[string](handler, "tool"))
			// The host waits for no answer from an async hook, and one without a target cannot rewrite.
			harmless := field[bool](handler, "async") || target == ""
			ours := strings.Contains(target, hookArguments)
			if !harmless && !ours {
				rivals = append(rivals, rival{s.path, field[string](group, "matcher"), target})
			}
		}
	}
	return rivals
}

// matches reads a matcher as the host does: a list of names, or else a pattern.
func (r rival) matches(tool string) bool {
	if r.matcher == "" || r.matcher == "*" {
		return true
	}
	if !strings.ContainsAny(r.matcher, `.*+?()[]{}^$\`) {
		names := strings.FieldsFunc(r.matcher, func(c rune) bool { return c == '|' || c == ',' || c == ' ' })
		return slices.Contains(names, tool) || tool == "Agent" && slices.Contains(names, "Task")
	}
	// JavaScript has patterns that Go lacks.
	matched, err := regexp.MatchString(r.matcher, tool)
	return matched || err != nil
}

// competitors leaves out hooks on tools whose results ibid never changes, such as a formatter on Edit.
func (s settings) competitors() []rival {
	return slices.DeleteFunc(s.rivals(), func(r rival) bool {
		return !strings.Contains(r.matcher, "mcp") && !slices.ContainsFunc(replaceableTools, r.matches)
	})
}
