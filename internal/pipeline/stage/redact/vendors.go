package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Only gitleaks's rules are used. Its detector compiles all of them at once,
// links many more modules, and lets a comment in the text switch it off.

type vendorRule struct {
	ID, Regex, Path string
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []struct {
		RegexTarget    string
		Regexes, Paths []string
	}
}

// replaced are the rules whose work assignments and placeRules do, with fewer misses.
var replaced = []string{"generic-api-key", "curl-auth-header", "curl-auth-user", "kubernetes-secret-yaml"}

const (
	// anyName begins the rules that know a secret by the vendor's name before it. It
	// changes nothing that they find, and takes most of their time.
	anyName = `[\w.-]{0,50}?`
	// narrowEnd ends most rules, and misses a token before a comma, a bracket or a full stop.
	narrowEnd = `(?:[\x60'"\s;]|\\[nr]|$)`
	wideEnd   = `(?:[\x60'"\s;,&#@<>)\]}|\\]|[.:]?(?:\s|$))`
	// mostEntropy caps a rule's demand, since a random token often falls short of more.
	mostEntropy = 3
)

func vendorRules() (rules []*rule) {
	var set struct{ Rules []vendorRule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &set); err != nil {
		panic(fmt.Sprintf("the embedded rules do not parse: %v", err))
	}
	for _, v := range set.Rules {
		if v.Regex != "" && !slices.Contains(replaced, v.ID) {
			rules = append(rules, v.adapted())
		}
	}
	return rules
}

func (v vendorRule) adapted() *rule {
	r := rule{id: v.ID, group: v.SecretGroup, accepts: v.acceptor()}
	for _, keyword := range v.Keywords {
		r.keywords = append(r.keywords, strings.ToLower(keyword))
	}
	if v.Path != "" {
		r.path = regexp.MustCompile(v.Path)
	}
	return r.matching(strings.NewReplacer(anyName, "", narrowEnd, wideEnd).Replace(v.Regex))
}

func (v vendorRule) acceptor() func(secret string) bool {
	examples := sync.OnceValue(v.knownExamples)
	return func(secret string) bool {
		if entropy(secret) <= min(v.Entropy, mostEntropy) || isAlphabet(secret) || v.fitsCode() && isWords(secret) {
			return false
		}
		return !slices.ContainsFunc(examples(), func(p *regexp.Regexp) bool { return p.MatchString(secret) })
	}
}

// fitsCode is true of a rule whose form of secret, such as s.NAME, code can have too.
func (v vendorRule) fitsCode() bool {
	return v.Path == "" && strings.Contains(v.Regex, anyName) || v.ID == "vault-service-token"
}

// knownExamples joins the lists that are about the secret alone. Whatever else is on its
// line, a secret is one.
func (v vendorRule) knownExamples() (patterns []*regexp.Regexp) {
	for _, list := range v.Allowlists {
		if len(list.Paths) > 0 || list.RegexTarget == "line" || list.RegexTarget == "match" {
			continue
		}
		for _, source := range list.Regexes {
			patterns = append(patterns, regexp.MustCompile(source))
		}
	}
	return patterns
}
