// Package budget says where token use stands against the user's limits.
package budget

import (
	"cmp"
	"slices"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
)

// The limits' names.
const (
	Context = "context"
	Session = "session"
	Day     = "day"
)

// Use is what counts against the limits.
type Use struct {
	Fill, Session, Day uint64
	// Window is the host's, or zero if it did not say.
	Window uint64
}

// DayOf names the day that t falls on, in the service's time zone.
func DayOf(t time.Time) string { return t.Local().Format(time.DateOnly) }

// Assess returns each limit that is set.
func Assess(limits config.Budget, use Use) []*ibidv1.Limit {
	return slices.DeleteFunc([]*ibidv1.Limit{
		assess(Context, use.Fill, cmp.Or(limits.ContextTokens, use.Window), limits.ContextWarnPercent),
		assess(Session, use.Session, limits.SessionTokens, limits.SessionWarnPercent),
		assess(Day, use.Day, limits.DayTokens, limits.DayWarnPercent),
	}, func(limit *ibidv1.Limit) bool { return limit.LimitTokens == 0 })
}

func assess(name string, used, limit uint64, warnPercent uint8) *ibidv1.Limit {
	state := ibidv1.LimitState_LIMIT_STATE_OK
	if used > limit {
		state = ibidv1.LimitState_LIMIT_STATE_PASSED
	} else if 100*float64(used) >= float64(warnPercent)*float64(limit) {
		state = ibidv1.LimitState_LIMIT_STATE_WARNING
	}
	return &ibidv1.Limit{Name: name, UsedTokens: used, LimitTokens: limit, State: state}
}

// Passed returns the first limit that is passed, or nil.
func Passed(limits []*ibidv1.Limit) *ibidv1.Limit {
	for _, limit := range limits {
		if limit.GetState() == ibidv1.LimitState_LIMIT_STATE_PASSED {
			return limit
		}
	}
	return nil
}
