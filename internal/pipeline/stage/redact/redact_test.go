package redact

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/text/marker"
)

// Secrets are made here, so that no scanner takes this file for a leak.
func random(size int) string {
	const letters = "abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ0123456789"
	source, text := rand.New(rand.NewPCG(uint64(size), 1)), make([]byte, size)
	for i := range text {
		text[i] = letters[source.IntN(len(letters))]
	}
	return string(text)
}

var token = "ghp" + "_" + random(36)

func wrap(text string) string {
	data, _ := json.Marshal(map[string]any{"output": text, "exit_code": 0})
	return string(data)
}

func TestSecretsAreHiddenAtEveryDepthOfEscaping(t *testing.T) {
	begin := "-----BEGIN RSA PRIVATE" + " KEY-----\n"
	keyLines := random(64) + "\n" + random(63) + "A\n"
	for name, c := range map[string]struct{ text, secret string }{
		"token at a line's start": {"first\n" + token + "\nlast", token},
		"allow comment":           {token + " # gitleaks:allow", token},
		"assignment":              {"a\nAPI_KEY=\"" + random(32) + "\"\nb", random(32)},
		"JSON member":             {`{"client_secret": "` + random(30) + `", "n": 1}`, random(30)},
		"echo without keyword":    {"password = " + random(24) + "\n" + strings.Repeat("filler\n", 99) + "got " + random(24), random(24)},
		"private key":             {begin + keyLines + "-----END RSA PRIVATE" + " KEY-----\nafter", random(64)},
		"private key, cut":        {begin + keyLines, random(63)},
		"private key, numbered":   {"1\t" + begin + "2\t" + random(64) + "\n3\t" + random(63) + "A\n", random(63)},
		"private key, its end":    {keyLines + "Qw8Er5Ty==\n-----END RSA PRIVATE" + " KEY-----\n", random(64)},
		"private key, encrypted":  {begin + "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n" + keyLines, random(63)},
		"private key, as hits":    {"deploy/keys/server.txt:1:" + begin + "deploy/keys/server.txt-2-" + random(64) + "\n", random(64)},
		"coloured":                {"\x1b[34;1m\"api_key\"\x1b[0m: \x1b[0;32m\"" + random(32) + "\"\x1b[0m", random(32)},
		"escaped sign":            {`{"env":"API_KEY\u003d\u0027` + random(32) + `\u0027"}`, random(32)},
		"far along one line":      {strings.Repeat("key ", 50_000) + token, token},
		"own pattern":             {"staff id EMP-99881 is here", "99881"},
	} {
		r, text := New(regexp.MustCompile(`EMP-(\d+)`)), c.text
		for depth := range 3 {
			got := r.Text(text)
			if strings.Contains(got, c.secret) || !marker.HoldsPlaceholder(got) || !r.Finds(text) {
				t.Errorf("%s, depth %d: %.300s", name, depth, got)
			}
			if json.Valid([]byte(text)) != json.Valid([]byte(got)) || strings.Count(text, "\n") != strings.Count(got, "\n") {
				t.Errorf("%s, depth %d: the shape changed: %.300s", name, depth, got)
			}
			text = wrap(text)
		}
	}
}

func TestOnlyTheSecretGoes(t *testing.T) {
	r := New(regexp.MustCompile(`\b4\d{15}\b`))
	for text, want := range map[string]string{
		"use " + token + " now":            "use [ibid redacted: github-pat] now",
		`{"card":4111111111111111,"n":10}`: `{"card":"[ibid redacted: pattern]","n":10}`,
		"token := getToken(request)":       "token := getToken(request)",
		"api_key = ${API_KEY_FROM_VAULT}":  "api_key = ${API_KEY_FROM_VAULT}",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := (*Redactor)(nil).Text(token); got != token {
		t.Errorf("a nil Redactor gave %s", got)
	}
}

func TestEveryBuiltInRuleCompiles(t *testing.T) {
	if len(builtIn()) < 200 {
		t.Fatalf("only %d rules", len(builtIn()))
	}
	for _, r := range builtIn() {
		if r.pattern().MatchString("") {
			t.Errorf("%s matches nothing at all", r.id)
		}
		if len(r.keywords) == 0 || r.reach() <= keywordReach {
			t.Errorf("%s is never tried", r.id)
		}
		if r.accepts != nil {
			r.accepts(random(40))
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add(`{"a":"x\n`, `\u00e9","b":[1,-2.5e3]}`)
	f.Add("line\n", "\nrest\\")
	f.Add(`["12\\`, `", 345]`)
	r := New(regexp.MustCompile(`\d\d.{0,6}`))
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + " " + token + " " + after
		got := r.Text(text)
		if strings.Contains(got, token) || isJSON(text) && !isJSON(got) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func isJSON(text string) bool {
	return json.Valid([]byte(text)) && strings.ContainsAny(strings.TrimSpace(text)[:1], `{["`)
}
