package hermes

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	pluginsKey  = "plugins"
	enabledKey  = "enabled"
	disabledKey = "disabled"
	bom         = "\ufeff"
)

// config is Hermes's config.yaml. Encoding YAML anew would lose the user's layout,
// so an edit splices the text, and counts only if the result parses to just the
// settings that were wanted.
type config struct {
	bom, text string
	// root is nil if the file has no settings.
	root     *yaml.Node
	settings map[string]any
}

func parseConfig(text string) (*config, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8, which Hermes needs too")
	}
	c := &config{text: strings.TrimPrefix(text, bom)}
	c.bom = text[:len(text)-len(c.text)]
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(c.text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, errors.New("it holds more than one YAML document"))
	}
	if root := document.Content[0]; root.Kind == yaml.MappingNode {
		c.root = root
	} else if !isNull(root) {
		return nil, fmt.Errorf("line %d: settings must be a mapping", root.Line)
	}
	if err := document.Decode(&c.settings); err != nil {
		return nil, err
	}
	return c, nil
}

// list returns the list at a path of keys, or nil.
func (c *config) list(path ...string) []any {
	var value any = c.settings
	for _, key := range path {
		mapping, _ := value.(map[string]any)
		value = mapping[key]
	}
	list, _ := value.([]any)
	return list
}

func (c *config) lists(key, plugin string) bool {
	return slices.Contains(c.list(pluginsKey, key), any(plugin))
}

// enable puts our plugin among the enabled ones, and takes it from the disabled.
func (c *config) enable() (*config, error) {
	c, err := c.without(disabledKey)
	if err != nil || c.lists(enabledKey, pluginName) {
		return c, err
	}
	wanted := append([]any{pluginName}, c.list(pluginsKey, enabledKey)...)
	if edited := c.firstWith(enabledKey, wanted, c.additions()); edited != nil {
		return edited, nil
	}
	return nil, fmt.Errorf("cannot add to %s.%s as it is written: make it a list that holds %s",
		pluginsKey, enabledKey, pluginName)
}

// forget takes our plugin from both lists.
func (c *config) forget() (*config, error) {
	c, err := c.without(enabledKey)
	if err != nil {
		return nil, err
	}
	return c.without(disabledKey)
}

func (c *config) without(key string) (*config, error) {
	for c.lists(key, pluginName) {
		list := c.list(pluginsKey, key)
		at := slices.Index(list, any(pluginName))
		c = c.firstWith(key, slices.Concat(list[:at], list[at+1:]), c.removals(key, at))
		if c == nil {
			return nil, fmt.Errorf("cannot change %s.%s as it is written: take %s out of it", pluginsKey, key, pluginName)
		}
	}
	return c, nil
}

// firstWith returns the first of texts that differs from c only in having this list.
func (c *config) firstWith(key string, list []any, texts []string) *config {
	for _, text := range texts {
		edited, err := parseConfig(c.bom + text)
		if err != nil {
			continue
		}
		got := edited.list(pluginsKey, key)
		sameList := len(got)+len(list) == 0 || reflect.DeepEqual(got, list)
		if sameList && reflect.DeepEqual(edited.besides(key), c.besides(key)) {
			return edited
		}
	}
	return nil
}

// besides returns every setting but one list of plugins.
func (c *config) besides(key string) map[string]any {
	rest := map[string]any{}
	maps.Copy(rest, c.settings)
	if plugins, ok := rest[pluginsKey].(map[string]any); ok || rest[pluginsKey] == nil {
		others := map[string]any{}
		maps.Copy(others, plugins)
		if _, isList := others[key].([]any); isList || others[key] == nil {
			delete(others, key)
		}
		rest[pluginsKey] = others
	}
	return rest
}
