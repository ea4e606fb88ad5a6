package dedup

import (
	"slices"
	"strings"
)

// Bare returns a reference's text as it would stand in a file: without line numbers
// or a diff's signs. It reports false if that cannot be told for sure.
func Bare(text string, hasGutter, signed bool) (string, bool) {
	if signed {
		return withoutSigns(text)
	}
	v := newView(&source{}, text)
	lines := make([]string, len(v.lines))
	for i, l := range v.lines {
		lines[i] = v.body(i, false)
		g := parseGutter(lines[i])
		if !hasGutter {
			// Scattered search hits never stood together in a file.
			if l.gutter.pathWidth > 0 {
				return "", false
			}
			continue
		}
		// After "12:" or "12|", one space may be the tool's or the file's.
		if g.width == 0 || g.separator >= sepColon && (l.gutter.width != g.width) {
			return "", false
		}
		lines[i] = lines[i][g.width:]
	}
	return strings.Join(lines, "\n"), true
}

// prefixInDoubt reports whether it is unsure which part of the run's lines a file has.
func (r *run) prefixInDoubt() bool {
	lines := r.target.lines[r.targetAt : r.targetAt+r.length]
	if r.targetBare || r.numbered() {
		return slices.ContainsFunc(lines, func(l line) bool { return l.inDoubt })
	}
	// An unknown tool may have printed what was taken for data.
	s := r.span()
	return slices.ContainsFunc(lines, line.hasPrefix) || looksPrefixed(r.target.text[s.start:s.end])
}

func looksPrefixed(text string) bool {
	return slices.ContainsFunc(newView(&source{}, text).lines, line.hasPrefix)
}

func withoutSigns(text string) (string, bool) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line == "" || line[0] != text[0] || !strings.ContainsRune("+- ", rune(line[0])) {
			return "", false
		}
		lines[i] = line[1:]
	}
	return strings.Join(lines, "\n"), true
}
