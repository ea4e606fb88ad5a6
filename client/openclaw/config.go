package openclaw

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
	"github.com/ibid/ibid/internal/text/textfile"
)

const (
	includeKey = "$include"
	// maxIncludeDepth is the host's, and ends a cycle.
	maxIncludeDepth = 10
)

// places are where OpenClaw keeps things, by its own rules.
type places struct{ home, state, config, plugin string }

func locate(env setup.Env) places {
	at := places{home: env.UserHome}
	variable := func(name string) string { return at.resolve(os.Getenv(name)) }
	if home := variable("OPENCLAW_HOME"); home != "" {
		at.home = home
	}
	states := []string{filepath.Join(at.home, ".openclaw"), filepath.Join(at.home, ".clawdbot")}
	if state := variable("OPENCLAW_STATE_DIR"); state != "" {
		states = []string{state}
	}
	at.state = firstThatExists(states)
	at.config = variable("OPENCLAW_CONFIG_PATH")
	if at.config == "" {
		var configs []string
		for _, state := range slices.Concat([]string{at.state}, states) {
			configs = append(configs, filepath.Join(state, "openclaw.json"), filepath.Join(state, "clawdbot.json"))
		}
		at.config = firstThatExists(configs)
	}
	at.plugin = filepath.Join(at.state, "ibid-plugin")
	return at
}

func logs(userHome string) []setup.LogFolder {
	const sessions = "agents/*/{agent/openclaw-agent.sqlite,sessions/*.{jsonl,jsonl.reset.*,jsonl.deleted.*}}"
	if state := setup.FolderFrom("OPENCLAW_STATE_DIR", userHome, ""); state != "" {
		return []setup.LogFolder{{Path: state, Pattern: sessions}}
	}
	// Each profile has a folder of its own.
	home := setup.FolderFrom("OPENCLAW_HOME", userHome, userHome)
	return []setup.LogFolder{{Path: home, Pattern: "{.openclaw,.openclaw-*}/" + sessions}}
}

func firstThatExists(paths []string) string { return paths[max(0, slices.IndexFunc(paths, exists))] }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// resolve makes a user's path absolute. An empty one stays empty.
func (at places) resolve(path string) string {
	path = strings.TrimSpace(path)
	if path == "" {
		return ""
	}
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(at.home, path[1:])
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func readOnlyVariable() string {
	for _, name := range []string{"OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"} {
		if os.Getenv(name) == "1" {
			return name
		}
	}
	return ""
}

// config is OpenClaw's config file. Edits go to doc, and do not show in values.
type config struct {
	at  places
	doc *jsonedit.Doc
	// values is what the host reads, with included files merged in.
	values any
}

func readConfig(at places) (*config, error) {
	data, err := setup.ReadConfig(at.config)
	if err != nil {
		return nil, err
	}
	return parseConfig(at, data)
}

func parseConfig(at places, data []byte) (c *config, err error) {
	c = &config{at: at}
	c.doc, err = jsonedit.Parse(data)
	if err == nil {
		root, _ := c.doc.Get()
		c.values, err = withIncludes(root, filepath.Dir(at.config), 0)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", at.config, err)
	}
	return c, nil
}

func withIncludes(value any, dir string, depth int) (any, error) {
	object, ok := value.(map[string]any)
	if !ok {
		return value, nil
	}
	own := map[string]any{}
	for key, entry := range object {
		var err error
		own[key], err = withIncludes(entry, dir, depth)
		if err != nil {
			return nil, err
		}
	}
	delete(own, includeKey)
	var included any
	for _, name := range stringsIn(object[includeKey]) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		file, err := readIncluded(name, depth+1)
		if err != nil {
			return nil, err
		}
		included = merge(included, file)
	}
	if included != nil && len(own) == 0 {
		return included, nil
	}
	return merge(included, own), nil
}

func readIncluded(path string, depth int) (any, error) {
	if depth > maxIncludeDepth {
		return nil, fmt.Errorf("%s: includes are nested too deeply", path)
	}
	data, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// An included file may hold any value, and the parser wants an object.
	doc, err := jsonedit.Parse([]byte("{value:" + string(data) + "\n}"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	value, _ := doc.Get("value")
	return withIncludes(value, filepath.Dir(path), depth)
}

// merge joins objects by key and lists end to end, as the host does.
func merge(base, over any) any {
	switch base := base.(type) {
	case []any:
		if list, ok := over.([]any); ok {
			return slices.Concat(base, list)
		}
	case map[string]any:
		if object, ok := over.(map[string]any); ok {
			merged := maps.Clone(base)
			for key, value := range object {
				merged[key] = merge(base[key], value)
			}
			return merged
		}
	}
	return over
}

func lookUp(value any, path ...string) any {
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// stringsIn reads a string, or a list of them.
func stringsIn(value any) (found []string) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, entry := range list {
		if text, ok := entry.(string); ok {
			found = append(found, text)
		}
	}
	return found
}

func (c *config) get(path ...string) any { return lookUp(c.values, path...) }

func (c *config) list(path ...string) []string { return stringsIn(c.get(path...)) }
