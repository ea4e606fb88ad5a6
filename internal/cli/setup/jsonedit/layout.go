package jsonedit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// A splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       string
}

// apply makes splices, given in the file's order. The Doc changes only if the outcome parses.
func (d *Doc) apply(splices ...splice) error {
	data := d.data
	for _, s := range slices.Backward(splices) {
		data = slices.Concat(data[:s.start], []byte(s.text), data[s.end:])
	}
	return d.load(data)
}

// insert adds a last item to n, in a way that remove undoes exactly.
func (d *Doc) insert(n *node, label string, value any) error {
	at, outer := n.tail.start, d.indentAt(n.start)
	indent, ownLine := outer+d.indentUnit(), n.tail.afterLineComment
	var splices []splice
	var lead, trail string
	if len(n.items) == 0 {
		ownLine = ownLine || n == d.root || d.spansLines(d.root)
		if ownLine && at == n.start+1 {
			trail = d.newline() + outer
		}
	} else {
		last := n.items[len(n.items)-1]
		if d.startsLine(last) {
			indent, ownLine = d.indentAt(last.start), true
		}
		lead = " "
		if last.comma >= 0 {
			trail = ","
		} else {
			splices = append(splices, splice{last.value.end, last.value.end, ","})
		}
	}
	if ownLine {
		lead = d.newline() + indent
	}
	return d.apply(append(splices, splice{at, at, lead + label + d.render(value, indent, ownLine) + trail})...)
}

func (d *Doc) remove(n *node, i int) error {
	it := n.items[i]
	cut := splice{start: it.before.start, end: it.value.end}
	var earlier, later []splice
	switch {
	case it.comma == cut.end:
		cut.end++
	case it.comma >= 0:
		later = []splice{{start: it.comma, end: it.comma + 1}}
	case i > 0:
		earlier = []splice{{start: n.items[i-1].comma, end: n.items[i-1].comma + 1}}
	}
	rest := bytes.TrimLeft(d.data[cut.end:], " \t")
	endsLine := rest[0] == '\n' || rest[0] == '\r'
	isLast := n.tail.start == cut.end
	closing := d.newline() + d.indentAt(n.start)
	switch {
	case !endsLine && (it.before.afterLineComment || !isLast && (i == 0 || d.startsLine(it))):
		// What follows on the line takes the item's place.
		cut.start, cut.end = it.start, len(d.data)-len(rest)
	case isLast && cut.start == n.start+1 && d.startsLine(it) && bytes.HasPrefix(d.data[cut.end:], []byte(closing)):
		cut.end += len(closing)
	}
	return d.apply(slices.Concat(earlier, []splice{cut}, later)...)
}

// render writes a value that asDecoded has accepted.
func (d *Doc) render(value any, indent string, multiline bool) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if multiline {
		encoder.SetIndent(indent, d.indentUnit())
	}
	_ = encoder.Encode(value)
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\n", d.newline())
}

func (d *Doc) newline() string {
	if i := bytes.IndexByte(d.data, '\n'); i > 0 && d.data[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func (d *Doc) indentUnit() string {
	for _, it := range d.root.items {
		if indent := d.indentAt(it.start); d.startsLine(it) && indent != "" {
			return indent
		}
	}
	return "  "
}

func (d *Doc) lineStart(offset int) int { return bytes.LastIndexAny(d.data[:offset], "\r\n") + 1 }

func (d *Doc) indentAt(offset int) string {
	line := d.data[d.lineStart(offset):offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (d *Doc) startsLine(it item) bool { return d.lineStart(it.start) > it.before.start }

func (d *Doc) spansLines(n *node) bool { return d.lineStart(n.end) > n.start }
