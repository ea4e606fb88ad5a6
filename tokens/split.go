package tokens

import "unicode/utf8"

// splitFunc returns the length of the first piece of s, which is valid UTF-8
// and not empty. A piece is one match of the encoding's regular expression;
// no token spans two pieces.
type splitFunc func(t *classTable, s string) int

// splitO200k is the first match among these, where HEAD is
// [\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}] and TAIL is [\p{Ll}\p{Lm}\p{Lo}\p{M}]:
//
//	[^\r\n\p{L}\p{N}]?HEAD*TAIL+(?i:'s|'t|'re|'ve|'m|'ll|'d)?
//	[^\r\n\p{L}\p{N}]?HEAD+TAIL*(?i:'s|'t|'re|'ve|'m|'ll|'d)?
//	\p{N}{1,3}
//	 ?[^\s\p{L}\p{N}]+[\r\n/]*
//	\s*[\r\n]+|\s+(?!\S)|\s+
func splitO200k(t *classTable, s string) int {
	first, width := t.at(s, 0)
	// A mark can also be the leading character, but the match ends in the same place.
	if first&(letter|mark) != 0 {
		return casedWordEnd(t, s, 0, first)
	}
	if first == number {
		return numberEnd(t, s, width)
	}
	second, _ := t.at(s, width)
	switch {
	case first&leader != 0 && second&(letter|mark) != 0:
		return casedWordEnd(t, s, width, second)
	case first&symbol != 0, s[0] == ' ' && second&symbol != 0:
		i := t.skip(s, width, symbol)
		for i < len(s) && (s[i] == '\n' || s[i] == '\r' || s[i] == '/') {
			i++
		}
		return i
	}
	return spaceEnd(t, s)
}

// splitCl100k is the first match among these:
//
//	(?i:'s|'t|'re|'ve|'m|'ll|'d)
//	[^\r\n\p{L}\p{N}]?\p{L}+
//	\p{N}{1,3}
//	 ?[^\s\p{L}\p{N}]+[\r\n]*
//	\s*[\r\n]+|\s+(?!\S)|\s+
func splitCl100k(t *classTable, s string) int {
	if n := contractionLen(s); n > 0 {
		return n
	}
	first, width := t.at(s, 0)
	if first&letter != 0 {
		return t.skip(s, width, letter)
	}
	if first == number {
		return numberEnd(t, s, width)
	}
	second, _ := t.at(s, width)
	switch {
	case first&leader != 0 && second&letter != 0:
		return t.skip(s, width, letter)
	case first&symbol != 0, s[0] == ' ' && second&symbol != 0:
		return t.skip(s, t.skip(s, width, symbol), newline)
	}
	return spaceEnd(t, s)
}

// casedWordEnd matches o200k's two word patterns from s[i], a letter or mark
// of kind c.
func casedWordEnd(t *classTable, s string, i int, c class) int {
	const both = caseless | mark // in HEAD and in TAIL
	afterBoth := 0
	for c&(upper|both) != 0 {
		i = t.skip(s, i, c)
		if c&both != 0 {
			afterBoth = i
		}
		c, _ = t.at(s, i)
	}
	if c == lower {
		i = t.skip(s, i, lower|both)
	} else if afterBoth > 0 {
		// HEAD* backtracks to give TAIL+ a rune before the second pattern is tried.
		i = afterBoth
	}
	return i + contractionLen(s[i:])
}

// contractionLen matches (?i:'s|'t|'re|'ve|'m|'ll|'d). regexp2 compares by
// unicode.ToLower, not by case folding, so only ASCII matches: ſ is not s.
func contractionLen(s string) int {
	if len(s) < 2 || s[0] != '\'' {
		return 0
	}
	const toLower = 'a' - 'A'
	switch s[1] | toLower {
	case 's', 't', 'm', 'd':
		return 2
	case 'r', 'v':
		if len(s) > 2 && s[2]|toLower == 'e' {
			return 3
		}
	case 'l':
		if len(s) > 2 && s[2]|toLower == 'l' {
			return 3
		}
	}
	return 0
}

// numberEnd matches the rest of \p{N}{1,3}, whose first rune ends at i.
func numberEnd(t *classTable, s string, i int) int {
	for range 2 {
		c, width := t.at(s, i)
		if c != number {
			break
		}
		i += width
	}
	return i
}

// spaceEnd matches \s*[\r\n]+|\s+(?!\S)|\s+ at the start of s.
func spaceEnd(t *classTable, s string) int {
	end := t.skip(s, 0, space)
	for i := end; i > 0; i-- {
		if s[i-1] == '\n' || s[i-1] == '\r' {
			return i
		}
	}
	// The lookahead leaves the last blank to lead the next piece.
	if _, last := utf8.DecodeLastRuneInString(s[:end]); end < len(s) && end > last {
		return end - last
	}
	return end
}
