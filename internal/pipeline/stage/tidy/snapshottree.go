package tidy

import (
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// node is one line of an accessibility tree, in either of two notations:
//
//	uid=1_4 link "Home" url="/"
//	- link "Home" [ref=e4]:
type node struct {
	indent int
	// bullet, role, quoted and rest make up the line. Without a role, all is in rest.
	bullet, role, quoted, rest string
	// name is the text that quoted encodes, or that follows "text:".
	name string
	// after holds the lines that follow and are not nodes.
	after    []string
	children []*node
}

// parseTree returns a root that has no line of its own.
func parseTree(lines []string) *node {
	root := &node{indent: -1}
	open := []*node{root}
	for _, line := range lines {
		n := parseNode(line)
		if n == nil {
			last := open[len(open)-1]
			last.after = append(last.after, line)
			continue
		}
		for open[len(open)-1].indent >= n.indent {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children = append(parent.children, n)
		open = append(open, n)
	}
	return root
}

func parseNode(line string) *node {
	body := strings.TrimLeft(line, " ")
	width := strings.IndexByte(body, ' ') + 1
	if width == 0 || !strings.HasPrefix(body, "- ") && !strings.HasPrefix(body, "uid=") {
		return nil
	}
	n := &node{indent: len(line) - len(body), bullet: body[:width], rest: body[width:]}
	end := 0
	for end < len(n.rest) && 'a' <= n.rest[end]|0x20 && n.rest[end]|0x20 <= 'z' {
		end++
	}
	n.role, n.rest = n.rest[:end], n.rest[end:]
	switch {
	case n.role == "text" && strings.HasPrefix(n.rest, ": "):
		n.quoted = n.rest
		n.name = n.rest[len(": "):]
		n.rest = ""
	case strings.HasPrefix(n.rest, ` "`):
		n.takeQuotedName()
	}
	return n
}

// takeQuotedName moves the space and the JSON string that n.rest begins with into the name.
func (n *node) takeQuotedName() {
	end := jsonx.LiteralEnd(n.rest, len(" "))
	if end < 0 {
		return
	}
	raw := n.rest[len(` "`) : end-1]
	n.name = raw
	if name, exact := jsonx.Decode(raw); exact {
		n.name = name
	}
	n.quoted, n.rest = n.rest[:end], n.rest[end:]
}

// isBare reports whether the node has a role and perhaps a name, and nothing else to say.
func (n *node) isBare() bool { return (n.rest == "" || n.rest == ":") && len(n.after) == 0 }

func (n *node) hasUID() bool { return n.bullet != "- " }

// write appends the lines below n, moving each left by shift and by the levels that were dropped.
func (n *node) write(out []string, shift int) []string {
	out = append(out, n.after...)
	for _, child := range n.children {
		out = child.writeSelf(out, shift)
	}
	return out
}

func (n *node) writeSelf(out []string, shift int) []string {
	if n.bullet != "" {
		return n.write(append(out, strings.Repeat(" ", max(0, n.indent-shift))+n.bullet+n.role+n.quoted+n.rest), shift)
	}
	if len(n.children) > 0 {
		shift += n.children[0].indent - n.indent
	}
	return n.write(out, shift)
}

// drop removes the node's own line. Its children take its place.
func (n *node) drop() { n.bullet, n.role, n.quoted, n.name, n.rest = "", "", "", "", "" }
