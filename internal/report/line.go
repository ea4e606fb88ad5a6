package report

import (
	"fmt"
	"strings"
)

// Line is the report for a status bar.
func (r *Report) Line() string {
	var parts []string
	if len(r.BySession) == 1 {
		session := r.BySession[0]
		verb := "saved"
		totals, estimated := session.Shown()
		if estimated {
			verb = "would save about"
		}
		saved, ofOutput := Short(totals.NetSaved), share(totals.Figures.ToolOutput)
		parts = append(parts, fmt.Sprintf("%s %s (%s of tool output)", verb, saved, ofOutput))
		for _, c := range session.Contexts {
			if c.Name == "main" || len(session.Contexts) == 1 {
				parts = append(parts, "context "+c.Fill.brief())
			}
		}
		if session.Spent.Limit > 0 {
			parts = append(parts, "session "+session.Spent.brief())
		}
	}
	return "ibid: " + strings.Join(append(parts, "today "+r.Today.brief()), " | ")
}

func (l *Limit) brief() string {
	words := Short(l.Used)
	if l.Limit > 0 {
		words += "/" + Short(l.Limit)
	}
	if l.pressing() {
		words += " " + strings.ToUpper(l.State)
	}
	return words
}

// Short writes a count to three digits, as in 12.3k.
func Short(n int64) string {
	amount := float64(n)
	for _, unit := range []string{"", "k", "M"} {
		if -999.5 < amount && amount < 999.5 {
			return fmt.Sprintf("%.3g%s", amount, unit)
		}
		amount /= 1000
	}
	return fmt.Sprintf("%.3gG", amount)
}
