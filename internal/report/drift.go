package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Drift is how many tokens a provider counted for each one of ours, over the
// steps between two model calls that were mostly tool results.
type Drift struct {
	Steps  int     `json:"steps"`
	Median float64 `json:"median"`
	// Half of the steps lie between Low and High.
	Low  float64 `json:"first_quartile"`
	High float64 `json:"third_quartile"`
}

func summariseDrifts(ratios map[string][]float64) map[string]Drift {
	drifts := map[string]Drift{}
	for family, all := range ratios {
		slices.Sort(all)
		drifts[family] = Drift{Steps: len(all), Median: all[len(all)/2], Low: all[len(all)/4], High: all[len(all)*3/4]}
	}
	return drifts
}

// nameAndVersion matches "claude-opus-4-5" and "gpt-5.1", and no date after them.
var nameAndVersion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\D+\d{1,2}(?:[.-]\d\b)?`)
})

// familyOf keeps a model's version, since a vendor can change its vocabulary.
func familyOf(model string) string {
	model = strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	return cmp.Or(nameAndVersion().FindString(model), model, unnamed)
}
