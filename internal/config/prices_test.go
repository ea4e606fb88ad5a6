package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/config"
)

func TestModelsInTheConfig(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.toml")
	text := `
[[model]]
name = "Qwen3*"
input = 0.4
output = 2
[[model]]
name = "claude-haiku-4-5"
output = 9
[[model]]
name = "claude-opus-*"
input = 1
answer = 1
[[model]]
input = 7
[prices]
currency = "dollars"
`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c := config.Load(path)
	problems := strings.Join(c.Problems, "\n")
	for _, want := range []string{`unknown key "model.answer"`, `needs a "name"`, `"dollars" is not a currency`} {
		if !strings.Contains(problems, want) {
			t.Errorf("%q is missing from %s", want, problems)
		}
	}
	if c.Profile != config.DefaultProfile {
		t.Errorf("a mistake in a price changed the profile to %s", c.Profile)
	}
	for model, want := range map[string][2]float64{
		"ollama/qwen3-coder": {0.4, 2}, "claude-haiku-4-5-20251001": {1, 9}, "claude-opus-4-5": {5, 25}, "other": {3, 15},
	} {
		if got, _ := c.PriceList().Of(model, 0, time.Time{}); [2]float64{got.Input, got.Output} != want {
			t.Errorf("%s costs %+v, want %v", model, got, want)
		}
	}
}

func TestAnotherCurrencyNeedsItsOwnPrices(t *testing.T) {
	t.Setenv("IBID_PRICES_CURRENCY", "jpy")
	for _, key := range []string{"INPUT", "CACHE_READ", "CACHE_WRITE", "OUTPUT"} {
		if c := config.Load(""); c.Prices.Currency != "USD" || len(c.Problems) != 1 {
			t.Errorf("without %s: %s, %q", key, c.Prices.Currency, c.Problems)
		}
		t.Setenv("IBID_PRICES_"+key, "400")
	}
	if c := config.Load(""); c.Prices.Currency != "JPY" || len(c.Problems) > 0 {
		t.Errorf("with all prices: %s, %q", c.Prices.Currency, c.Problems)
	}
}
