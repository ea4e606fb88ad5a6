package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// This file says what is in force in place of a setting that cannot be used. A slip
// may cost savings, but never text, a secret, a tenant's limit or the user's command.

const untilMended = ", until the problem there is mended"

// failSafe makes up for an ignored statement that may have asked for more care than
// its default takes.
func (c *Config) failSafe(ignored statement) {
	if len(ignored.key) == 0 {
		return
	}
	if mayAskForRedaction(ignored) {
		c.Redact.Enabled = true
		c.origins["redact.enabled"] = ignored.origin + untilMended
		c.redactionInDoubt = true
	}
	limit := profileLimit(ignored)
	if slices.Index(Profiles(), limit) < slices.Index(Profiles(), c.Profile) {
		c.Profile = limit
		c.profileInDoubt = true
		c.origins["profile"] = ignored.origin + untilMended
	}
}

// mayAskForRedaction is true within [redact], for one of its keys in another place, and
// for a switch that is turned on outside any known table.
func mayAskForRedaction(s statement) bool {
	first, last := s.key[:1], s.key[len(s.key)-1:]
	_, _, isItsKey := fieldAt(reflect.ValueOf(Redact{}), last)
	_, _, isKnown := fieldAt(reflect.ValueOf(Config{}), first)
	return first[0] == "redact" || isItsKey || !isKnown && s.value == true
}

// profileLimit is the furthest profile that an ignored statement leaves safe.
func profileLimit(s statement) Profile {
	named, _ := s.value.(string)
	switch {
	case slices.Contains(Profiles(), Profile(named)):
		return Profile(named)
	case s.key[len(s.key)-1] == "profile" || s.key[0] == "profile" || s.key[0] == ruleTable:
		return Observe
	default:
		return Lean
	}
}

// addRule applies no part of a faulty rule. Since the rule may have been there to
// protect its results, whatever it may match is exempt, unless it only turned lean on.
func (c *Config) addRule(t table) {
	var rule Rule
	faults := t.decodeEntry(&rule)
	switch {
	case len(faults) == 0 && rule.Tool == "" && rule.Path == "" && rule.Command == "":
		c.problem(t.origin, errors.New("the rule names no tool, path or command, so it is ignored"))
	case len(faults) == 0:
		c.Rules = append(c.Rules, rule)
	case rule.Profile == Lean && rule.Exempt == nil && c.Profile != Lean && !setsTwice(t, ruleSubjects...):
		c.entryProblems(faults, "the rule is ignored")
	default:
		c.entryProblems(faults, "the rule is ignored, and what it may match is exempt")
		if setsTwice(t, ruleSubjects...) {
			rule = Rule{}
		}
		standIn := Rule{Tool: rule.Tool, Path: rule.Path, Command: rule.Command, Exempt: new(true), faulty: true}
		c.Rules = append(c.Rules, standIn)
	}
}

// setsTwice finds two rules that have run together, for want of the second's header.
func setsTwice(t table, keys ...string) bool {
	seen := map[string]bool{}
	for _, s := range t.statements {
		if len(s.key) != 1 || !slices.Contains(keys, s.key[0]) {
			continue
		}
		if seen[s.key[0]] {
			return true
		}
		seen[s.key[0]] = true
	}
	return false
}

// entryProblems also looks after redaction's keys, which land in the last entry when
// they are appended to a file without their header.
func (c *Config) entryProblems(faults []statement, outcome string) {
	for _, fault := range faults {
		c.problem(fault.origin, fmt.Errorf("%w; %s", fault.err, outcome))
		if len(fault.key) > 1 || slices.Equal(fault.key, []string{"enabled"}) {
			c.failSafe(fault)
		}
	}
}
