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

	Command Command `toml:"command"`

	// Problems lists what was ignored, and why.
	Problems []string `toml:"-"`
	// origins names where each dotted key was set, unless it is a default.
	origins map[string]string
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
		Command: Command{Events: []Event{ResultEvent, CallEvent, PromptEvent}, Timeout: Duration{time.Second}},
		origins: map[string]string{},
	}
}
