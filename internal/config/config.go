// Package config reads the one TOML file that configures all of ibid, and the
// environment variables that override it.
package config

import (
	"regexp"
	"sync"
	"time"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/pipeline/stage/annotate"
	"github.com/ibid/ibid/internal/pipeline/stage/redact"
	"github.com/ibid/ibid/tokens"
)

// Config is what is in force. Treat it as read-only.
type Config struct {
	Profile       Profile  `toml:"profile"`
	Encoding      Encoding `toml:"encoding"`
	HorizonTokens uint32   `toml:"horizon_tokens"`
	// Retire replaces old results by markers, where that lowers the bill.
	Retire bool `toml:"retire"`
	// HoldoutPercent is the share of sessions that are only observed, to compare the others with.
	HoldoutPercent Share `toml:"holdout_percent"`

	Lean     Shortening `toml:"lean"`
	Redact   Redact     `toml:"redact"`
	Annotate Annotate   `toml:"annotate"`
	Input    Input      `toml:"input"`
	Messages Messages   `toml:"messages"`
	Budget   Budget     `toml:"budget"`
	Prices   Prices     `toml:"prices"`
	Command  Command    `toml:"command"`
	Store    Store      `toml:"store"`
	Serve    Serve      `toml:"serve"`
	Tenants  []Tenant   `toml:"tenant"`
	Rules    []Rule     `toml:"rule"`
	Models   []Model    `toml:"model"`

	Operators []Operator `toml:"operator"`

	// Paused is set while "ibid pause" is in force.
	Paused bool `toml:"-"`
	// PriceOverride has a replay's prices for every model.
	PriceOverride price.Changes `toml:"-"`
	// Problems lists what was ignored, and why.
	Problems []string `toml:"-"`
	// unread means that there is a file, and it could not be read.
	unread bool
	// blank means that no text came from the file: it is empty, absent or unread.
	blank bool
	// redactionInDoubt means that a statement about redaction was ignored.
	redactionInDoubt bool
	// profileInDoubt means that a mistake has lowered the profile.
	profileInDoubt bool
	// origins names where each dotted key was set, unless it is a default.
	origins map[string]string
	// byTenant has what For has derived.
	byTenant *sync.Map
}

// Shortening sets how far the lean profile goes. Zero is no cap.
type Shortening struct {
	MaxLines      uint32 `toml:"max_lines"`
	SnapshotLines uint32 `toml:"snapshot_lines"`
	MaxTokens     uint32 `toml:"max_tokens"`
	// SparseLineNumbers keeps only every tenth line number.
	SparseLineNumbers bool `toml:"sparse_line_numbers"`
}

// Redact hides secrets.
type Redact struct {
	Enabled  bool      `toml:"enabled"`
	Patterns []Pattern `toml:"patterns"`
	// KeepOriginal leaves the secret in the host's transcript, where the host keeps
	// that apart from what the model gets.
	KeepOriginal bool `toml:"keep_original"`
}

// Annotate adds a note to each result, unless the template is empty.
type Annotate struct {
	Template annotate.Template `toml:"template"`
}

// Input is about the model's tool calls.
type Input struct {
	Markers MarkerAction `toml:"markers"`
}

// Messages is about the user's messages in whole requests.
type Messages struct {
	// Tags name the pairs of tags between which repeats are folded.
	Tags []Tag `toml:"tags"`
}

// Budget sets limits, and for each span the percentage at which its limits warn. Zero
// is no limit, or for a context the host's window.
type Budget struct {
	// These count what providers billed.
	SessionCost         Amount `toml:"session_cost"`
	DayCost             Amount `toml:"day_cost"`
	MonthCost           Amount `toml:"month_cost"`
	SessionBilledTokens uint64 `toml:"session_billed_tokens"`
	DayBilledTokens     uint64 `toml:"day_billed_tokens"`
	MonthBilledTokens   uint64 `toml:"month_billed_tokens"`
	// These count each text once, as it enters a context.
	ContextTokens uint64 `toml:"context_tokens"`
	SessionTokens uint64 `toml:"session_tokens"`
	DayTokens     uint64 `toml:"day_tokens"`

	ContextWarnPercent uint8 `toml:"context_warn_percent"`
	SessionWarnPercent uint8 `toml:"session_warn_percent"`
	DayWarnPercent     uint8 `toml:"day_warn_percent"`
	MonthWarnPercent   uint8 `toml:"month_warn_percent"`
	// Action is taken while a limit is passed.
	Action BudgetAction `toml:"action"`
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
		Budget: Budget{
			ContextWarnPercent: 80, SessionWarnPercent: 80, DayWarnPercent: 80, MonthWarnPercent: 80, Action: NoAction,
		},
		Lean:    Shortening{MaxLines: 200, SnapshotLines: 120},
		Store:   Store{MaxMegabytes: 2048},
		Serve:   Serve{CallsPerSecond: 10_000, CachedContexts: 64, Drain: Duration{5 * time.Second}},
		Input:   Input{Markers: BlockMarkers},
		Prices:  Prices{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15, Currency: price.Dollar},
		Command: Command{Events: []Event{ResultEvent, CallEvent, PromptEvent}, Timeout: Duration{time.Second}},
		origins: map[string]string{},

		byTenant: &sync.Map{},
	}
}

// Redactor returns nil unless redaction is on, here or by a request's wish.
func (c *Config) Redactor(requested bool) *redact.Redactor {
	if !c.Redact.Enabled && !requested {
		return nil
	}
	var patterns []*regexp.Regexp
	for _, pattern := range c.Redact.Patterns {
		patterns = append(patterns, pattern.Regexp)
	}
	return redact.New(patterns...)
}
