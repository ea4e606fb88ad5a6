package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ibid/ibid/internal/text/marker"
)

// isSecret asks the more of a value, the less its name and its place say.
func (a *assignment) isSecret() bool {
	switch {
	case !a.literal && namesASecret(a.value):
		return false
	case a.hint == isPassword && a.assigns:
		return a.isPassword()
	case isNumber(a.value) || isPath(a.value):
		return false
	case a.hint == isKey && a.assigns:
		return a.isDrawn() || a.isDrawnWithSigns()
	default:
		return len(a.value) >= 12 && isRandom(a.value, oddIfUnexpected)
	}
}

const longerThanOddNames = 16

// isDrawnWithSigns finds a key such as ID:KEY, or one that has punctuation in it.
func (a *assignment) isDrawnWithSigns() bool {
	if len(a.value) < longerThanOddNames || strings.Contains(a.value, " ") || !a.quoted && !a.standsAlone {
		return false
	}
	isOdd := !onlyOf(a.value, isTokenByte) && oddness(a.value) >= oddIfUnexpected
	return isOdd && !isStandIn(a.value) && !isCode(a.value)
}

// isDrawn allows for short names in code, which can look as odd as a short key.
func (a *assignment) isDrawn() bool {
	if len(a.value) < longerThanOddNames || strings.Contains(a.value, ".") && !a.quoted && !a.literal {
		return isRandom(a.value, oddIfUnexpected/2)
	}
	return isRandom(a.value, oddIfExpected)
}

func (a *assignment) isPassword() bool {
	const shortest, shortestInCode = 4, 6
	switch {
	case len(a.value) < shortest || isStandIn(a.value) || isPath(a.value):
		return false
	case a.literal:
		return !isCode(a.value) || isVariable(a.name) && !isWords(a.value)
	case a.isDrawn() && !isNumber(a.value):
		return true
	case len(a.value) < shortestInCode || strings.Contains(a.value, " "):
		return false
	case a.quoted:
		// Plain words are mostly a label or a field's name.
		return strings.ContainsAny(a.value, passwordSigns) || !isWords(a.value)
	default:
		return a.standsAlone && strings.ContainsAny(a.value, passwordSigns) && !isCode(a.value) && !isNameInCode(a.value)
	}
}

// passwordSigns are what people add to a word to make a password of it.
const passwordSigns = "0123456789!@#$%^&*+?~"

var (
	standIn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:` + strings.Join([]string{
			// Variables and templates, then masks, then values that are no text.
			`\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\d|env:\w+)$`, `\$[{(]`, `#?\{.*\}$`, `\{\{`, `<.*>$`, `<%`, `\[.*\]$`,
			regexp.QuoteMeta(marker.Tag),
			`%[-+#\d.]*[a-z]$`, `%\w+%$`, `%\(\w+\)s`, `@\w+@$`, `(?i:x+|[*.•…#?_-]+)$`, `.*(?:\*\*\*|\.\.\.|(?i:xxxx))`,
			`(?i:true|false|null|nil|none|undefined|yes|no|on|off|redacted|hidden|masked|required|optional|string)$`,
			`![A-Za-z]+$`, `arn:`, `\\[ux]`, `\w+://`,
		}, "|") + `)`)
	})
	code = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[&*!(]*[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_][\w$]*)*` +
			`(?:!?[(\[{<]|(?:\.|->|::)[A-Za-z_]\w*!?$)`)
	})
	number = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^-?(?:[\d._-]{1,19}|0[xX][\da-fA-F_]{1,18})$`)
	})

	// standInWords make up the values of examples, such as "your_password_here".
	standInWords = []string{
		"password", "passwd", "pass", "pwd", "pw", "secret", "token", "key", "api", "access", "your", "my", "the",
		"here", "example", "placeholder", "user", "db", "client", "new", "old", "goes", "value", "credentials",
	}
	// codeWords are in the names of variables and types that hold passwords.
	codeWords = []string{"password", "passwd", "pwd", "secret", "key", "str", "string", "bytes", "int", "uint", "hash"}
)

// isStandIn reports whether value only stands for a secret: a variable, a field of a
// template, a mask or an example.
func isStandIn(value string) bool {
	if value == "" || standIn().MatchString(value) {
		return true
	}
	isOther := func(word string) bool { return !slices.Contains(standInWords, word) }
	isPlain := onlyOf(value, func(c byte) bool { return c == ' ' || isNameByte(c) && !isDigit(c) })
	return isPlain && !slices.ContainsFunc(wordsOf(value), isOther)
}

// isCode reports whether value begins a call, an index or a member's name, and is made of words.
func isCode(value string) bool {
	start := code().FindString(value)
	if start == "" || oddness(start) >= oddIfUnexpected/2 {
		return false
	}
	return start == value || closes(value) || isWords(start)
}

func closes(value string) bool { return strings.IndexByte(")]}>", value[len(value)-1]) >= 0 }

// namesASecret is true of a type such as Secp256k1PrivateKey, however odd its first part.
func namesASecret(value string) bool {
	endings := []string{"Key", "Keys", "KeyPair", "Token", "_key", "_KEY", "_token", "_TOKEN"}
	ends := func(ending string) bool { return strings.HasSuffix(value, ending) }
	return slices.ContainsFunc(endings, ends) && onlyOf(value, isNameByte) && oddness(value) < oddIfUnexpected
}

func isNameInCode(value string) bool {
	name := strings.TrimLeft(value, "*&")
	isCodeWord := func(word string) bool { return slices.Contains(codeWords, word) }
	return onlyOf(name, isNameByte) && (name != value && isWords(name) || slices.ContainsFunc(wordsOf(name), isCodeWord))
}

func isNumber(value string) bool { return number().MatchString(value) }

// isPath allows for base64, which may begin with a slash too.
func isPath(value string) bool {
	rest := strings.TrimLeft(value, ".~")
	if !strings.HasPrefix(rest, "/") {
		return false
	}
	first, _, _ := strings.Cut(rest[1:], "/")
	return onlyOf(value, isTokenByte) && (isWords(value) || rest != value || slices.Contains(topFolders, first))
}

var topFolders = strings.Fields("Users app etc home mnt opt root run srv tmp usr var")
