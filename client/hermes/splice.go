package hermes

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// What an installation adds in flow style, by how much of the path is missing.
const (
	flowList    = "[" + pluginName + "]"
	flowEnabled = enabledKey + ": " + flowList
	flowPlugins = pluginsKey + ": {" + flowEnabled + "}"
)

// additions returns texts that may enable our plugin, the best first.
func (c *config) additions() []string {
	pluginsName, plugins := entry(c.root, pluginsKey)
	enabledName, enabled := entry(plugins, enabledKey)
	switch {
	case plugins == nil && isFlow(c.root):
		return []string{c.prepend(c.root, flowPlugins)}
	case plugins == nil:
		indent, top := "", 0
		if c.root != nil {
			indent, top = indentOf(c.root), c.lineStart(c.root.Line)
		}
		ended := c.text
		if ended != "" && !strings.HasSuffix(ended, "\n") {
			ended += c.newline()
		}
		return []string{ended + c.blockPlugins(indent), c.splice(top, top, c.blockPlugins(indent))}
	case isNull(plugins):
		return []string{c.fill(plugins, "{"+flowEnabled+"}")}
	case enabled == nil && isFlow(plugins):
		return []string{c.prepend(plugins, flowEnabled)}
	case enabled == nil:
		return []string{c.below(pluginsName, c.blockEnabled(indentOf(plugins)))}
	case isNull(enabled):
		return []string{c.fill(enabled, flowList)}
	case isFlow(enabled):
		return []string{c.prepend(enabled, pluginName)}
	}
	return []string{c.below(enabledName, indentOf(enabled)+"- "+pluginName+c.newline())}
}

// removals returns texts that may lack one item of a list of plugins. The first
// ones also take away what additions put around it.
func (c *config) removals(key string, index int) (texts []string) {
	_, plugins := entry(c.root, pluginsKey)
	_, list := entry(plugins, key)
	if list == nil || list.Kind != yaml.SequenceNode {
		return nil
	}
	for _, added := range []string{
		c.blockPlugins(indentOf(c.root)), c.blockEnabled(indentOf(plugins)),
		flowPlugins + ", ", flowPlugins, flowEnabled + ", ",
	} {
		if at := strings.LastIndex(c.text, added); at >= 0 && c.isOurs(at, added) {
			texts = append(texts, c.splice(at, at+len(added), ""))
		}
	}
	item := list.Content[index]
	start := c.offset(item)
	end := start + len(item.Value)
	if item.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		end += len(`""`)
	}
	before, after := c.text[:start], c.text[min(end, len(c.text)):]
	rest := strings.TrimLeft(after, " \t")
	if !isFlow(list) {
		line := c.lineStart(item.Line)
		if strings.HasPrefix(rest, "#") {
			return append(texts, c.text[:line]+indentOf(list)+rest)
		}
		return append(texts, c.splice(line, c.lineStart(item.Line+1), ""))
	}
	if following, ok := strings.CutPrefix(rest, ","); ok {
		return append(texts, before+strings.TrimPrefix(following, " "))
	}
	return append(texts, strings.TrimSuffix(strings.TrimRight(before, " \t"), ",")+after)
}

// isOurs reports whether the text at an offset can be what additions wrote there:
// whole lines, or an entry that opens a flow mapping.
func (c *config) isOurs(at int, added string) bool {
	if strings.HasSuffix(added, "\n") {
		return at == 0 || c.text[at-1] == '\n'
	}
	return at > 0 && c.text[at-1] == '{'
}

func (c *config) blockPlugins(indent string) string {
	return indent + pluginsKey + ":" + c.newline() + c.blockEnabled(indent+"  ")
}

func (c *config) blockEnabled(indent string) string {
	return indent + enabledKey + ":" + c.newline() + indent + "  - " + pluginName + c.newline()
}

// prepend puts text first in a flow collection.
func (c *config) prepend(collection *yaml.Node, text string) string {
	if len(collection.Content) > 0 {
		text += ", "
	}
	at := c.offset(collection)
	at += strings.IndexAny(c.text[at:], "[{") + 1
	return c.splice(at, at, text)
}

// fill puts text in the place of a null, which may be written as nothing.
func (c *config) fill(null *yaml.Node, text string) string {
	at := c.offset(null)
	if strings.HasSuffix(c.text[:at], ":") {
		text = " " + text
	}
	return c.splice(at, min(at+len(null.Value), len(c.text)), text)
}

func (c *config) below(key *yaml.Node, lines string) string {
	at := c.lineStart(key.Line + 1)
	return c.splice(at, at, lines)
}

func (c *config) splice(start, end int, text string) string {
	return c.text[:start] + text + c.text[end:]
}

func (c *config) newline() string {
	if strings.Contains(c.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// lineStart counts lines from 1, and ends them where the parser does.
func (c *config) lineStart(line int) int {
	for at, r := range c.text {
		if line == 1 {
			return at
		}
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", r) && !strings.HasPrefix(c.text[at:], "\r\n") {
			line--
		}
	}
	return len(c.text)
}

func (c *config) offset(node *yaml.Node) int {
	at := c.lineStart(node.Line)
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(c.text[at:])
		at += size
	}
	return at
}

func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping != nil && mapping.Kind == yaml.MappingNode {
		for i := 0; i < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == name {
				return mapping.Content[i], mapping.Content[i+1]
			}
		}
	}
	return nil, nil
}

func indentOf(block *yaml.Node) string { return strings.Repeat(" ", block.Column-1) }
func isFlow(node *yaml.Node) bool      { return node != nil && node.Style&yaml.FlowStyle != 0 }
func isNull(node *yaml.Node) bool      { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
