package main

import (
	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/client/codex"
	"github.com/ibid/ibid/client/gemini"
	"github.com/ibid/ibid/client/hermes"
	"github.com/ibid/ibid/client/openclaw"
	"github.com/ibid/ibid/client/opencode"
	"github.com/ibid/ibid/client/pi"
	"github.com/ibid/ibid/internal/cli/setup"
)

// knownHosts is the one list of hosts. Every command that deals with hosts reads it.
var knownHosts = []setup.Description{
	setup.Describe(claudecode.Host),
	setup.Describe(hermes.Host),
	setup.Describe(openclaw.Host),
	setup.Describe(opencode.Host),
	setup.Describe(pi.Host),
	setup.Describe(codex.Host),
	setup.Describe(gemini.Host),
}

// hosts are those that ibid can install itself into.
var hosts = setup.Installable(knownHosts)
