package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibid/ibid/tokens"
)

// The types here check themselves as they are read, so that a bad value is
// reported with its line.

// Profile says how much of a result may change.
type Profile string

// The profiles.
const (
	// Observe counts and changes nothing.
	Observe Profile = "observe"
	// Exact replaces repeats with references.
	Exact Profile = "exact"
	// Tidy also drops what carries no information.
	Tidy Profile = "tidy"
	// Lean may also shorten.
	Lean Profile = "lean"

	DefaultProfile = Tidy
)

// Profiles lists the profiles, from the one that changes least.
func Profiles() []Profile { return []Profile{Observe, Exact, Tidy, Lean} }

// UnmarshalText accepts only a known profile.
func (p *Profile) UnmarshalText(text []byte) error { return choose(p, text, "profile", Profiles()...) }

// Encoding names a vocabulary.
type Encoding string

// Encodings lists the vocabularies.
func Encodings() []Encoding { return []Encoding{tokens.O200k, tokens.Cl100k} }

// UnmarshalText accepts only a known encoding.
func (e *Encoding) UnmarshalText(text []byte) error {
	return choose(e, text, "encoding", Encodings()...)
}

// Event is something that the user's command can be asked about.
type Event string

// The events.
const (
	ResultEvent Event = "result"
	CallEvent   Event = "call"
	PromptEvent Event = "prompt"
	// BudgetEvent only tells: a limit has changed its state.
	BudgetEvent Event = "budget"
)

// UnmarshalText accepts only a known event.
func (e *Event) UnmarshalText(text []byte) error {
	return choose(e, text, "event", ResultEvent, CallEvent, PromptEvent, BudgetEvent)
}

// BudgetAction is what happens while a limit is passed.
type BudgetAction string

// The actions.
const (
	NoAction       BudgetAction = "none"
	AnnotateAction BudgetAction = "annotate"
	LeanAction     BudgetAction = "lean"
	RefuseAction   BudgetAction = "refuse"
)

// UnmarshalText accepts only a known action.
func (a *BudgetAction) UnmarshalText(text []byte) error {
	return choose(a, text, "action", NoAction, AnnotateAction, LeanAction, RefuseAction)
}

// MarkerAction is what happens to a tool call that holds a marker.
type MarkerAction string

// The actions.
const (
	BlockMarkers   MarkerAction = "block"
	RestoreMarkers MarkerAction = "restore"
)

// UnmarshalText accepts only a known action.
func (a *MarkerAction) UnmarshalText(text []byte) error {
	return choose(a, text, "action", BlockMarkers, RestoreMarkers)
}

// Pattern is an RE2 expression.
type Pattern struct {
	*regexp.Regexp
	// fault says why it is none. It does not quote the pattern, which may be a secret.
	fault string
}

// UnmarshalText takes a bad pattern as plain text, since to refuse it would drop
// the good ones in its list.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	if bad := (*syntax.Error)(nil); errors.As(err, &bad) {
		p.fault = bad.Code.String()
		p.Regexp, err = regexp.Compile(regexp.QuoteMeta(string(text)))
	}
	return err
}

func choose[T ~string](into *T, text []byte, what string, choices ...T) error {
	if !slices.Contains(choices, T(text)) {
		names := make([]string, len(choices))
		for i, choice := range choices {
			names[i] = string(choice)
		}
		return fmt.Errorf("unknown %s %q: use one of %s", what, text, strings.Join(names, ", "))
	}
	*into = T(text)
	return nil
}

// Price is a number that is not negative.
type Price float64

// UnmarshalText accepts only a finite price.
func (p *Price) UnmarshalText(text []byte) error {
	parsed, err := strconv.ParseFloat(strings.ReplaceAll(string(text), "_", ""), 64)
	if err != nil || !(parsed >= 0) || math.IsInf(parsed, 0) {
		return fmt.Errorf("%q is not a price such as 3.75", text)
	}
	*p = Price(parsed)
	return nil
}

// Amount is a sum of money, in the currency of the prices.
type Amount float64

// UnmarshalText takes what a price does.
func (a *Amount) UnmarshalText(text []byte) error {
	if (*Price)(a).UnmarshalText(text) != nil {
		return fmt.Errorf("%q is not an amount such as 12.50, with no currency sign", text)
	}
	return nil
}

// Duration is a length of time above zero, written as in "1.5s".
type Duration struct{ time.Duration }

// UnmarshalText needs a unit.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf(`%q is not a length of time such as "500ms" or "2h"`, text)
	}
	d.Duration = parsed
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
