package hermes

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

// bundledRival comes with Hermes, whose files may be anywhere.
const bundledRival = "security-guidance"

// source is where Hermes's installer puts the program, for every profile.
func (f folder) source() string {
	if filepath.Base(filepath.Dir(string(f))) == "profiles" {
		return f.path("..", "..", "hermes-agent")
	}
	return f.path("hermes-agent")
}

// findRivals names the other enabled plugins that rewrite tool results. It goes by
// their source, since a manifest need not list hooks.
func findRivals(f folder, c *config) (names []string) {
	isOn := func(names ...string) bool {
		in := func(key string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return c.lists(key, name) })
		}
		return in(enabledKey) && !in(disabledKey)
	}
	if isOn(bundledRival) {
		names = append(names, bundledRival)
	}
	for _, dir := range []string{f.path("plugins"), filepath.Join(f.source(), "plugins")} {
		plugins := os.DirFS(dir)
		for _, pattern := range []string{"*/plugin.y*ml", "*/*/plugin.y*ml"} {
			manifests, _ := fs.Glob(plugins, pattern) // the patterns are valid
			for _, manifest := range manifests {
				key := path.Dir(manifest)
				name := nameIn(plugins, manifest)
				if key != pluginName && isOn(key, name) && hooksResults(plugins, key) {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func nameIn(plugins fs.FS, manifest string) string {
	var fields struct{ Name string }
	data, err := fs.ReadFile(plugins, manifest)
	if err != nil || yaml.Unmarshal(data, &fields) != nil || fields.Name == "" {
		return path.Dir(manifest)
	}
	return fields.Name
}

// hooksResults looks two levels deep, which spares it a plugin's virtual environment.
func hooksResults(plugins fs.FS, dir string) bool {
	plugin, err := fs.Sub(plugins, dir)
	if err != nil {
		return false
	}
	top, _ := fs.Glob(plugin, "*.py") // the patterns are valid
	nested, _ := fs.Glob(plugin, "*/*.py")
	return slices.ContainsFunc(append(top, nested...), func(name string) bool {
		source, err := fs.ReadFile(plugin, name)
		return err == nil && bytes.Contains(source, []byte("transform_tool_result"))
	})
}
