// Package price says what a call to a model costs.
package price

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

// Dollar is the currency of the built-in table.
const Dollar = "USD"

// hourWriteFactor is the price of a one-hour cache write over that of input, where none is given.
const hourWriteFactor = 2

// Rates are the prices of a million tokens.
type Rates struct {
	Input, CacheRead, CacheWrite, CacheWriteHour, Output float64
}

// Tokens are what a provider counted for one call. The prompt is Input + CacheRead + CacheWrite.
type Tokens struct {
	Input, CacheRead, CacheWrite, Output int64
	// CacheWriteHour is the part of CacheWrite that is kept for an hour.
	CacheWriteHour int64
}

// Prompt is the whole input of the call.
func (t Tokens) Prompt() int64 { return t.Input + t.CacheRead + t.CacheWrite }

// Cost prices one call.
func (r Rates) Cost(t Tokens) float64 {
	hour := min(t.CacheWriteHour, t.CacheWrite)
	writes := r.CacheWrite*float64(t.CacheWrite-hour) + r.CacheWriteHour*float64(hour)
	return (r.Input*float64(t.Input) + r.CacheRead*float64(t.CacheRead) + writes + r.Output*float64(t.Output)) / 1e6
}

// Changes replace some rates. A nil one leaves its rate.
type Changes struct {
	Input, CacheRead, CacheWrite, CacheWriteHour, Output *float64
}

// with applies c. A one-hour write follows a new input price, unless c has its own.
func (r Rates) with(c Changes) Rates {
	if c.Input != nil {
		r.CacheWriteHour = hourWriteFactor * *c.Input
	}
	return Rates{
		Input:          *cmp.Or(c.Input, &r.Input),
		CacheRead:      *cmp.Or(c.CacheRead, &r.CacheRead),
		CacheWrite:     *cmp.Or(c.CacheWrite, &r.CacheWrite),
		CacheWriteHour: *cmp.Or(c.CacheWriteHour, &r.CacheWriteHour),
		Output:         *cmp.Or(c.Output, &r.Output),
	}
}

// Model is a user's prices for the models that it matches.
type Model struct {
	Matches func(model string) bool
	Changes
}

// List has every price that is in force. From the weakest: Fallback, the built-in table, Models and Override.
type List struct {
	// Currency is a code such as "USD". The built-in table counts only for that one.
	Currency string
	// Fallback is for a model that is not known. Its one-hour write is derived.
	Fallback Rates
	// Of Models, later ones override earlier ones.
	Models   []Model
	Override Changes
}

// Of returns the rates for a prompt of this size, sent at this time. The zero time takes those of [AsOf].
// known is false if the model took the fallback.
func (l List) Of(model string, prompt int64, at time.Time) (rates Rates, known bool) {
	name := Canonical(model)
	if l.Currency == Dollar {
		rates, known = published(listedAs(model), prompt, at)
	}
	for _, m := range l.Models {
		if model == "" || !m.Matches(model) && !m.Matches(name) {
			continue
		}
		if !known {
			rates, known = l.uncached(m.Input), true
		}
		rates = rates.with(m.Changes)
	}
	if !known {
		rates = l.Fallback.with(Changes{Input: &l.Fallback.Input})
	}
	if l.Override != (Changes{}) {
		rates.CacheWriteHour = hourWriteFactor * rates.Input
		rates = rates.with(l.Override)
	}
	return rates, known || l.IsFlat()
}

// uncached is where a model that only the user knows begins: no discount is assumed for its cache.
func (l List) uncached(input *float64) Rates {
	rate := *cmp.Or(input, &l.Fallback.Input)
	return Rates{Output: l.Fallback.Output}.with(Changes{Input: &rate, CacheRead: &rate, CacheWrite: &rate})
}

// IsFlat reports whether the override leaves no price that depends on the model.
func (l List) IsFlat() bool {
	o := l.Override
	return !slices.Contains([]*float64{o.Input, o.CacheRead, o.CacheWrite, o.Output}, nil)
}

// Cost prices one call.
func (l List) Cost(model string, tokens Tokens, at time.Time) float64 {
	rates, _ := l.Of(model, tokens.Prompt(), at)
	return rates.Cost(tokens)
}

// Check returns an error if one of the changes is no price.
func (c Changes) Check() error {
	for _, rate := range []*float64{c.Input, c.CacheRead, c.CacheWrite, c.CacheWriteHour, c.Output} {
		if rate != nil && (*rate < 0 || math.IsNaN(*rate) || math.IsInf(*rate, 0)) {
			return fmt.Errorf("%v is not a price such as 3.75", *rate)
		}
	}
	return nil
}

// Format writes an amount with its currency, as in "$1,204.50" or "0.0031 EUR".
func Format(amount float64, currency string) string {
	size, sign := math.Abs(amount), ""
	if amount < 0 {
		sign = "-"
	}
	digits := humanize.FormatFloat("#,###.##", size)
	switch {
	case size == 0:
	case size < 0.01:
		digits = fmt.Sprintf("%.4f", size)
	case size < 0.1:
		digits = fmt.Sprintf("%.3f", size)
	}
	switch currency {
	case Dollar:
		return sign + "$" + digits
	case "":
		return sign + digits
	}
	return sign + digits + " " + currency
}
