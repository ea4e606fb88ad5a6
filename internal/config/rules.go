package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rule changes the settings for the results that it matches. It needs a tool, a path
// or a command, and matches only where all that it names fit. Later rules override earlier ones.
type Rule struct {
	Tool Glob `toml:"tool,omitempty"`
	Path Glob `toml:"path,omitempty"`
	// Command is the first words of a shell command.
	Command Glob `toml:"command,omitempty"`

	Profile   Profile `toml:"profile,omitempty"`
	MaxLines  *uint32 `toml:"max_lines,omitempty"`
	MaxTokens *uint32 `toml:"max_tokens,omitempty"`
	// Exempt results are never shortened in any way.
	Exempt *bool `toml:"exempt,omitempty"`

	// faulty means that it stands in for a rule with a mistake.
	faulty bool
}

// ruleSubjects are the keys that say what a rule matches.
var ruleSubjects = []string{"tool", "path", "command"}

// Glob is a pattern with *, **, ?, [...] and {a,b}.
type Glob string

// UnmarshalText accepts only a well-formed pattern.
func (g *Glob) UnmarshalText(text []byte) error {
	if !doublestar.ValidatePattern(string(text)) {
		return fmt.Errorf("%q is not a pattern such as \"docs/**/*.md\"", text)
	}
	*g = Glob(text)
	return nil
}

// Policy is the settings for one result.
type Policy struct {
	Profile Profile
	Lean    Shortening
	Exempt  bool
	// ChoseObserve and ChoseExempt mean that the user asked for it, and no mistake is the
	// cause. Only that switches off the user's command, which may be a guard.
	ChoseObserve, ChoseExempt bool
}

// HasCommandRule reports whether PolicyFor has any use for a call's commands.
func (c *Config) HasCommandRule() bool {
	return slices.ContainsFunc(c.Rules, func(rule Rule) bool { return rule.Command != "" })
}

// PolicyFor applies the rules to a call. path is empty if it names no file, and
// commands are the shell commands that it runs.
func (c *Config) PolicyFor(tool, path string, commands ...string) Policy {
	policy := Policy{Profile: c.Profile, Lean: c.Lean}
	for _, rule := range c.Rules {
		if !rule.matchesTool(tool) || !rule.matchesPath(path) || !rule.matchesAny(commands) {
			continue
		}
		policy.Profile = cmp.Or(rule.Profile, policy.Profile)
		if rule.MaxLines != nil {
			policy.Lean.MaxLines, policy.Lean.SnapshotLines = *rule.MaxLines, *rule.MaxLines
		}
		if rule.MaxTokens != nil {
			policy.Lean.MaxTokens = *rule.MaxTokens
		}
		if rule.Exempt != nil {
			policy.Exempt = *rule.Exempt
		}
		if rule.Exempt != nil && !rule.faulty {
			policy.ChoseExempt = *rule.Exempt
		}
		if rule.Profile != "" {
			policy.ChoseObserve = rule.Profile == Observe
		}
	}
	// Someone who only wants to watch, or who set the profile in the environment,
	// means all results.
	if c.Profile == Observe || c.origins["profile"] == Variable("profile") {
		policy.Profile = c.Profile
		if !c.profileInDoubt {
			policy.ChoseObserve = c.ChoseObserve()
		}
	}
	return policy
}

// ChoseObserve reports whether the profile is observe because the user asked for it.
func (c *Config) ChoseObserve() bool { return c.Profile == Observe && !c.profileInDoubt }

// matchesTool ignores case.
func (r Rule) matchesTool(tool string) bool {
	return r.Tool == "" || doublestar.MatchUnvalidated(strings.ToLower(string(r.Tool)), strings.ToLower(tool))
}

// matchesPath takes a relative pattern to match a path's end.
func (r Rule) matchesPath(path string) bool {
	if r.Path == "" {
		return true
	}
	pattern := string(r.Path)
	if !strings.HasPrefix(pattern, "/") {
		pattern = "**/" + strings.TrimPrefix(pattern, "./")
	}
	return path != "" && doublestar.MatchUnvalidated(pattern, strings.ReplaceAll(path, `\`, "/"))
}

// matchesAny looks for a command that begins with the rule's words.
func (r Rule) matchesAny(commands []string) bool {
	if r.Command == "" {
		return true
	}
	words := strings.Join(strings.Fields(string(r.Command)), " ")
	pattern := withoutSlashes(words) + " *"
	return slices.ContainsFunc(commands, func(command string) bool {
		return doublestar.MatchUnvalidated(pattern, withoutSlashes(command)+" ")
	})
}

// withoutSlashes lets a star cross the slashes of a command, which is no path.
func withoutSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x01") }
