// Package budget keeps the totals that count against the user's limits, and says where they stand.
package budget

import (
	"cmp"
	"slices"
	"time"

	"github.com/ibid/ibid/internal/config"
)

// The spans of limits. The first three also name the limits on text.
const (
	Context = "context"
	Session = "session"
	Day     = "day"
	Month   = "month"
)

// Use is what counts against the limits on text.
type Use struct {
	Fill, Session, Day uint64
	// Window is the host's, or zero if it did not say.
	Window uint64
}

// DayOf names the day that t falls on, in the service's time zone.
func DayOf(t time.Time) string { return t.Local().Format(time.DateOnly) }

// State is where the use stands against one limit.
type State string

// The states, as reports word them.
const (
	OK      State = "ok"
	Warning State = "warning"
	Passed  State = "passed"
)

var states = []State{OK, Warning, Passed}

// Level counts the states from OK, which is zero.
func (s State) Level() int { return max(slices.Index(states, s), 0) }

func stateOf(used, limit float64, warnPercent uint8) State {
	switch {
	case used > limit:
		return Passed
	case 100*used >= float64(warnPercent)*limit:
		return Warning
	}
	return OK
}

// Limit is one limit on text that is set, and how much of it is used.
type Limit struct {
	Name         string
	Used, Tokens uint64
	State        State
}

// Assess returns each limit that is set.
func Assess(limits config.Budget, use Use) []Limit {
	return slices.DeleteFunc([]Limit{
		assess(Context, use.Fill, cmp.Or(limits.ContextTokens, use.Window), limits.ContextWarnPercent),
		assess(Session, use.Session, limits.SessionTokens, limits.SessionWarnPercent),
		assess(Day, use.Day, limits.DayTokens, limits.DayWarnPercent),
	}, func(limit Limit) bool { return limit.Tokens == 0 })
}

func assess(name string, used, tokens uint64, warnPercent uint8) Limit {
	state := stateOf(float64(used), float64(tokens), warnPercent)
	return Limit{Name: name, Used: used, Tokens: tokens, State: state}
}

// FirstPassed returns the first limit that is passed.
func FirstPassed(limits []Limit) (passed Limit, found bool) {
	for _, limit := range limits {
		if limit.State == Passed {
			return limit, true
		}
	}
	return Limit{}, false
}

// OtherRequests and a day name the session that requests of no session count under.
const OtherRequests = "other-requests-"
