package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ibid/ibid/internal/llm/price"
)

// Prices are for a million tokens of a model that is not known.
type Prices struct {
	Input      Price `toml:"input"`
	CacheRead  Price `toml:"cache_read"`
	CacheWrite Price `toml:"cache_write"`
	Output     Price `toml:"output"`
	// Currency is that of every amount. The built-in table is used only for dollars.
	Currency Currency `toml:"currency"`
}

// Model adds a model's prices, or overrides some of them.
type Model struct {
	Name           Glob   `toml:"name,omitempty"`
	Input          *Price `toml:"input,omitempty"`
	CacheRead      *Price `toml:"cache_read,omitempty"`
	CacheWrite     *Price `toml:"cache_write,omitempty"`
	CacheWriteHour *Price `toml:"cache_write_hour,omitempty"`
	Output         *Price `toml:"output,omitempty"`
}

// Currency is a code of three letters.
type Currency string

// UnmarshalText accepts either case.
func (c *Currency) UnmarshalText(text []byte) error {
	code := strings.ToUpper(string(text))
	if len(code) != len(price.Dollar) || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return fmt.Errorf("%q is not a currency's code such as \"EUR\"", text)
	}
	*c = Currency(code)
	return nil
}

// addModel drops an entry with a mistake whole, since half of its prices would mislead.
func (c *Config) addModel(t table) {
	var model Model
	faults := t.decodeEntry(&model)
	if len(faults) == 0 && model.Name == "" {
		faults = append(faults, statement{origin: t.origin, err: errors.New(`a model needs a "name"`)})
	}
	for _, fault := range faults {
		c.problem(fault.origin, fmt.Errorf("%w; this model's prices are ignored", fault.err))
	}
	if len(faults) == 0 {
		c.Models = append(c.Models, model)
	}
}

// checkCurrency keeps the default prices, which are in dollars, from passing for another currency.
func (c *Config) checkCurrency() {
	for _, key := range []string{"input", "cache_read", "cache_write", "output"} {
		if c.Prices.Currency != price.Dollar && c.origins["prices."+key] == "" {
			cause := fmt.Errorf("the currency %s needs prices.%s too; amounts stay in dollars", c.Prices.Currency, key)
			c.problem(c.origins["prices.currency"], cause)
			c.Prices.Currency = price.Dollar
		}
	}
}

// PriceList returns the prices that are in force.
func (c *Config) PriceList() price.List {
	list := price.List{
		Currency: string(c.Prices.Currency),
		Override: c.PriceOverride,
		Fallback: price.Rates{
			Input: float64(c.Prices.Input), Output: float64(c.Prices.Output),
			CacheRead: float64(c.Prices.CacheRead), CacheWrite: float64(c.Prices.CacheWrite),
		},
	}
	for _, m := range c.Models {
		list.Models = append(list.Models, price.Model{Matches: m.matches, Changes: price.Changes{
			Input: (*float64)(m.Input), Output: (*float64)(m.Output), CacheRead: (*float64)(m.CacheRead),
			CacheWrite: (*float64)(m.CacheWrite), CacheWriteHour: (*float64)(m.CacheWriteHour),
		}})
	}
	return list
}

func (m Model) matches(model string) bool {
	return doublestar.MatchUnvalidated(strings.ToLower(string(m.Name)), strings.ToLower(model))
}
