// Package config reads the one TOML file that configures all of ibid, and the
// environment variables that override it.
package config

import (
	"time"

	"github.com/ibid/ibid/tokens"
)

// Config is what is in force. Treat it as read-only.
type Config struct {
	Profile       Profile  `toml:"profile"`
	Encoding      Encoding `toml:"encoding"`
	HorizonTokens uint32   `toml:"horizon_tokens"`

	Budget  Budget  `toml:"budget"`
	Prices  Prices  `toml:"prices"`
	Command Command `toml:"command"`

	// Paused is set while "ibid pause" is in force.
	Paused bool `toml:"-"`
	// Problems lists what was ignored, and why.
	Problems []string `toml:"-"`
	// origins names where each dotted key was set, unless it is a default.
	origins map[string]string
}

// Budget sets limits in tokens, each with the percentage at which it warns. Zero
// is no limit, or for a context the host's window.
type Budget struct {
	ContextTokens      uint64 `toml:"context_tokens"`
	ContextWarnPercent uint8  `toml:"context_warn_percent"`
	SessionTokens      uint64 `toml:"session_tokens"`
	SessionWarnPercent uint8  `toml:"session_warn_percent"`
	DayTokens          uint64 `toml:"day_tokens"`
	DayWarnPercent     uint8  `toml:"day_warn_percent"`
}

// Prices are for a million tokens, in any one currency.
type Prices struct {
	Input      Price `toml:"input"`
	CacheRead  Price `toml:"cache_read"`
	CacheWrite Price `toml:"cache_write"`
	Output     Price `toml:"output"`
}

// Command is the user's own stage.
type Command struct {
	// Run is a program and its arguments. No shell reads it.
	Run     []string `toml:"run"`
	Events  []Event  `toml:"events"`
	Timeout Duration `toml:"timeout"`
}

// Default returns the config of a user who has set nothing.
func Default() *Config {
	return &Config{
		Profile: DefaultProfile, Encoding: tokens.Default, HorizonTokens: 200_000,
		Budget:  Budget{ContextWarnPercent: 80, SessionWarnPercent: 80, DayWarnPercent: 80},
		Prices:  Prices{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15},
		Command: Command{Events: []Event{ResultEvent, CallEvent, PromptEvent}, Timeout: Duration{time.Second}},
		origins: map[string]string{},
	}
}
