package redact

import (
	"slices"
	"strings"
)

// hint is how much a name says about its value.
type hint int

const (
	noHint hint = iota
	// mayBeKey is for a name such as "key" or "token_for_ci".
	mayBeKey
	// isKey is for a name such as "api_key", whose value a machine drew.
	isKey
	// isPassword is for a name whose value a person may have chosen.
	isPassword
)

var (
	passwordEndings = []string{"password", "passwd", "passphrase", "secret", "secretkey"}
	passwordWords   = []string{"pass", "pwd", "pw"}
	keyEndings      = []string{
		"token", "apikey", "accesskey", "privatekey", "accountkey", "authkey", "masterkey", "signingkey",
		"encryptionkey", "licensekey", "appkey", "keybase", "keydata", "credential", "credentials",
	}
	vagueWords = []string{
		"access", "api", "auth", "authorization", "creds", "key", "keys", "pat", "psk", "salt", "secrets", "tokens",
		"passwords", "sessionid", "sessid",
	}
	// gluedWords count also inside a longer word, as in "secretvalue".
	gluedWords = []string{"secret", "passw", "token", "apikey", "credential"}
	// harmlessBefore and harmlessAfter make a name that of something else than a secret.
	harmlessBefore = []string{
		"public", "pub", "primary", "foreign", "cache", "partition", "sort", "row", "object", "bucket", "schema",
		"idempotency", "hot", "page", "next", "continuation", "csrf", "xsrf", "random",
	}
	harmlessAfter = []string{
		"id", "ids", "name", "names", "file", "path", "dir", "url", "uri", "endpoint", "host", "version", "type",
		"size", "len", "length", "alias", "code", "fingerprint", "ref", "arn", "algorithm", "sha", "digest", "index",
	}
)

func hintOf(name string) hint {
	if !holdsStem(name) {
		return noHint
	}
	words := wordsOf(name)
	for last := len(words) - 1; last >= 0; last-- {
		found := hintOfEnding(words[:last+1])
		switch {
		case found == noHint && slices.Contains(harmlessAfter, words[last]):
			return noHint
		case found == noHint:
		case found != isPassword && last > 0 && slices.Contains(harmlessBefore, words[last-1]):
			return noHint
		case last < len(words)-1:
			return mayBeKey
		default:
			return found
		}
	}
	return noHint
}

// holdsStem spares most names the work of splitting them. Each word above that hints
// at a secret has one of these stems.
func holdsStem(name string) bool {
	for i := 0; i+1 < len(name); i++ {
		switch string([]byte{name[i] | 0x20, name[i+1] | 0x20}) {
		case "pa", "pw", "ps", "ke", "cr", "ac", "ap", "au", "sa", "ss":
			return true
		}
	}
	return false
}

func hintOfEnding(words []string) hint {
	last := words[len(words)-1]
	joined := strings.Join(words, "")
	endsWith := func(ending string) bool { return strings.HasSuffix(joined, ending) }
	isWithin := func(word string) bool { return strings.Contains(last, word) }
	switch {
	case slices.ContainsFunc(passwordEndings, endsWith):
		return isPassword
	case slices.Contains(passwordWords, last) && (len(words) > 1 || last == "pwd"):
		return isPassword
	case slices.ContainsFunc(keyEndings, endsWith) || slices.Contains(passwordWords, last):
		return isKey
	case slices.Contains(vagueWords, last) || slices.ContainsFunc(gluedWords, isWithin):
		return mayBeKey
	case endsWith("key") && !endsWith("pubkey") && !endsWith("publickey"):
		return mayBeKey
	default:
		return noHint
	}
}
