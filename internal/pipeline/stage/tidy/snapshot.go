package tidy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/lazy"
)

// separators are what a page puts between links. They are not words.
const separators = " \t\r\n\u00a0|·•()"

var (
	layoutRoles = []string{"LayoutTable", "LayoutInline", "LayoutBlock"}
	textRoles   = []string{"StaticText", "InlineTextBox", "text"}
	// A browser names these by joining the text within them.
	containerRoles = []string{"row", "cell", "gridcell"}
	// The text within these is their value, even if it is the same as their name.
	fieldRoles = []string{"textbox", "searchbox", "combobox", "spinbutton"}
	// bracketedAmount is how accounts write a negative number.
	bracketedAmount = lazy.Regexp(`\(\p{Sc}?[\d.,]+ ?[%\p{Sc}]?\)`)
)

// pruneSnapshot drops from an accessibility tree the nodes that only lay out
// others, and text that is said twice.
func pruneSnapshot(prints toolcall.Prints, text string) string {
	if !prints.Any(toolcall.Snapshot) {
		return text
	}
	lines, ending := splitLines(text)
	root := parseTree(lines)
	for _, child := range root.children {
		child.prune()
	}
	kept := root.write(nil, 0)
	if len(kept) == 0 {
		return text
	}
	return strings.Join(kept, "\n") + ending
}

func (n *node) prune() {
	for _, child := range n.children {
		child.prune()
	}
	isLayout := slices.ContainsFunc(layoutRoles, func(role string) bool { return strings.HasPrefix(n.role, role) })
	switch {
	case slices.Contains(fieldRoles, n.role):
	case isLayout && n.isBare():
		n.pruneLayout()
	case n.isPlainText() && n.role != "text" && strings.TrimSpace(n.name) == "":
		n.drop()
	case n.role == "generic" && n.isBare() && n.quoted == "" && !n.hasUID() && len(n.children) <= 1:
		n.drop()
	case n.name != "" && n.holdsOnlyText() && n.isSaidBelow(" \t\r\n\u00a0"):
		n.children = nil
		n.rest = strings.TrimSuffix(n.rest, ":")
	case (isLayout || slices.Contains(containerRoles, n.role)) && n.endsPlainly() && n.isSaidBelow(separators):
		n.quoted, n.name = "", ""
	case n.name != "":
		for _, child := range n.children {
			if child.isPlainText() && child.name == n.name {
				child.drop()
				break
			}
		}
	}
}

func (n *node) pruneLayout() {
	switch {
	case n.hasUID() && len(n.children) == 0:
		// Nothing else can be clicked to reach this spot.
	case strings.TrimSpace(n.name) == "" || n.isSaidBelow(separators):
		n.drop()
	default:
		n.role = "text"
	}
}

// endsPlainly reports whether the name surely ends where it was read to. One
// notation does not escape the quotes within a name.
func (n *node) endsPlainly() bool {
	return len(n.after) == 0 && (n.rest == "" || n.rest == ":" || strings.HasPrefix(n.rest, " ["))
}

func (n *node) isPlainText() bool {
	return slices.Contains(textRoles, n.role) && n.isBare() && len(n.children) == 0
}

func (n *node) holdsOnlyText() bool {
	return len(n.children) > 0 && !slices.ContainsFunc(n.children, func(child *node) bool { return !child.isPlainText() })
}

// isSaidBelow reports whether the names below n, in order, spell out its own
// with only skippable characters between them.
func (n *node) isSaidBelow(skippable string) bool {
	if bracketedAmount().MatchString(n.name) {
		skippable = strings.ReplaceAll(skippable, "()", "")
	}
	rest, ok := n.consume(n.name, skippable)
	return ok && len(n.children) > 0 && strings.Trim(rest, skippable) == ""
}

func (n *node) consume(name, skippable string) (rest string, ok bool) {
	for _, child := range n.children {
		said := strings.TrimSpace(child.name)
		if said == "" {
			name, ok = child.consume(name, skippable)
			if !ok {
				return "", false
			}
			continue
		}
		rest, ok = strings.CutPrefix(strings.TrimLeftFunc(name, unicode.IsSpace), said)
		if !ok {
			name = strings.TrimLeft(name, skippable)
			rest, ok = strings.CutPrefix(name, said)
		}
		if !ok || splitsWord(said, rest) {
			return "", false
		}
		name = rest
	}
	return name, true
}

func splitsWord(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)

	return !endsWord(last) && !endsWord(next)
}
