package redact

import (
	"regexp"
	"strings"
	"sync"
)

const (
	longestName     = 100
	longestSign     = 120
	longestPassword = 256
)

// sign is what may stand between a name and its value. Its group is set if it assigns
// beyond doubt.
var sign = sync.OnceValue(func() *regexp.Regexp {
	const (
		typeName = `(?::? ?&?(?i:str|string|SecretStr|Optional\[str\])|\[\])`
		assigns  = `(?:` + typeName + `[ \t]*=|[ \t]*(?::{1,3}=|=>|\?=|[:=]))[ \t]*`
		// These two would otherwise be taken for the start of an assignment.
		nextLine = `[ \t]*[:=][ \t]*(?:[|>]-?)?\r?\n\s*`
		compares = `[ \t]+===?[ \t]*`
		opening  = `(?:(?:\[\]byte\(|[bru@]|\[\s*)?["'\x60])?`
		// A pair of name and value, as in a pod's variables or in XML.
		pair    = `(?:,?\s+|,|\s+\d+[\t:|→]\s*)"?[vV]alue"?[:=] ?`
		follows = `[ \t]*(?:!==?|\|\||\?\?|[,(>|]|[ \t])[ \t]*`
	)
	signs := []string{nextLine, compares, `(` + assigns + `|` + pair + `)`, follows}
	return regexp.MustCompile(`^["'\x60\]]{0,2}(?:` + strings.Join(signs, "|") + `)` + opening)
})

// assignment is a value, and what its surroundings say about it.
type assignment struct {
	hint  hint
	name  string
	value string
	// assigns is false if the value only follows the name.
	assigns bool
	quoted  bool
	// literal means that the value cannot be code: it is in a variable of the
	// environment, an option, a query or a connection string.
	literal bool
	// standsAlone means that no code goes on after the value.
	standsAlone bool
}

// appendAssigned finds secrets by the name that they are given.
func appendAssigned(found []span, text string) []span {
	for at := 0; at < len(text); {
		name := span{start: at, end: at + lengthOf(text[at:], isNameByte)}
		at = max(name.end, at+1)
		a, start, ok := assignmentAt(text, name)
		if !ok {
			continue
		}
		end := start + len(a.value)
		if a.isSecret() {
			found = append(found, span{start, end, a.ruleID()})
			at = end
		}
		// A long value may hold further names, and would be read again for each.
		at = max(at, end-longestPassword)
	}
	return found
}

// assignmentAt reads the value after a name that hints at a secret, and returns its offset.
func assignmentAt(text string, name span) (a assignment, start int, found bool) {
	a.name = text[name.start:name.end]
	rest := text[name.end:]
	if len(a.name) < 2 || len(a.name) > longestName || rest == "" || !beginsSign(rest[0]) {
		return a, 0, false
	}
	a.hint = hintOf(a.name)
	// Test runners print "PASS: name", and PWD is mostly the working folder.
	isOther := a.name == "PASS" && rest[0] != '=' || a.name == "PWD" && strings.HasPrefix(rest, "=/")
	if a.hint == noHint || isOther {
		return a, 0, false
	}
	groups := sign().FindStringSubmatchIndex(rest[:min(len(rest), longestSign)])
	if groups == nil {
		return a, 0, false
	}
	var before byte
	if name.start > 0 {
		before = text[name.start-1]
	}
	a.assigns = groups[2] >= 0
	a.readValue(before, rest[:groups[1]], rest[groups[1]:])
	return a, name.end + groups[1], true
}

func (a *assignment) ruleID() string {
	if a.hint == isPassword {
		return "generic-password"
	}
	return "generic-api-key"
}

// readValue reads the value that text begins with. before is the byte before the name,
// and between what follows the name.
func (a *assignment) readValue(before byte, between, text string) {
	last := between[len(between)-1]
	isOption := strings.HasPrefix(a.name, "--") && strings.TrimRight(between, `"'`) == " "
	a.assigns = a.assigns || isOption || between == ">" && before == '<'
	a.quoted = strings.IndexByte("\"'`", last) >= 0
	if a.quoted && before == last && between[0] != last {
		return // the quote closes the string that the name is in
	}
	if a.quoted {
		a.literal = between[:len(between)-1] == "=" && isVariable(a.name)
		a.value = a.orToken(quotedValue(text, last), text)
		return
	}
	a.readBare(before, between, text)
	a.standsAlone = a.standsAlone || isOption
}

func (a *assignment) readBare(before byte, between, text string) {
	tight := between == "="
	ends := " \t\r\n\"'`\\"
	switch {
	case tight && (before == '?' || before == '&'):
		ends += "&#<)"
		a.literal = true
	case tight && before == ';':
		ends += ";<"
		a.literal = true
	case between == ">":
		ends += "<"
	case tight:
		a.literal = isVariable(a.name) || strings.HasPrefix(a.name, "-") || isProperty(a.name)
	}
	word := text[:min(len(text), longestPassword)]
	if end := strings.IndexAny(word, ends); end >= 0 {
		word = word[:end]
	}
	a.value = trimPunctuation(a.orToken(word, text))
	after := strings.TrimLeft(text[len(a.value):min(len(text), len(a.value)+longestSign)], " \t")
	endsLine := after == "" || strings.IndexByte("\r\n#\"<", after[0]) >= 0
	a.standsAlone = endsLine || tight && a.value == word
}

// quotedValue is empty if what follows the quote is rather code than a string.
func quotedValue(text string, quote byte) string {
	if text == "" || strings.IndexByte(" ,)", text[0]) >= 0 {
		return ""
	}
	for end := 0; end < min(len(text), longestPassword); end++ {
		switch text[end] {
		case quote, '\r', '\n':
			return text[:end]
		case '\\':
			end++
		}
	}
	return ""
}

// orToken prefers the token that text begins with, if it is longer than any password,
// or a key with punctuation after it.
func (a *assignment) orToken(value, text string) string {
	length := lengthOf(text[:min(len(text), longestMatch)], isTokenByte)
	isCut := length < len(text) && strings.IndexByte(",;&)]}<\\", text[length]) >= 0
	if length >= len(value) || isCut && a.hint != isPassword && (!a.quoted || length >= longerThanOddNames) {
		return text[:length]
	}
	return value
}

func beginsSign(c byte) bool { return strings.IndexByte(" \t\r\n\"'`[]:=?!|,(>", c) >= 0 }

// trimPunctuation drops what closes the sentence or the code around a bare value.
func trimPunctuation(value string) string {
	if strings.ContainsAny(value, "([{") {
		return strings.TrimRight(value, ",;")
	}
	return strings.TrimRight(value, ",;.:)]}")
}

func isVariable(name string) bool { return strings.ToUpper(name) == name }

// isProperty is true of a name such as spring.datasource.password, unlike self.password.
func isProperty(name string) bool {
	return strings.Contains(name, ".") && !strings.HasPrefix(name, "self.") && !strings.HasPrefix(name, "this.")
}
