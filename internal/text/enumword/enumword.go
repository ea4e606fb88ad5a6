// Package enumword turns the API's enums into the words that replies, reports and
// metrics share.
package enumword

import (
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// PassReason gives a word such as "asked_again", or "" for no reason.
func PassReason(reason ibidv1.PassReason) string {
	if reason == ibidv1.PassReason_PASS_REASON_UNSPECIFIED {
		return ""
	}
	return word(reason.String(), "PASS_REASON_")
}

// LimitState gives a word such as "ok".
func LimitState(state ibidv1.LimitState) string { return word(state.String(), "LIMIT_STATE_") }

func word(name, prefix string) string { return strings.ToLower(strings.TrimPrefix(name, prefix)) }
