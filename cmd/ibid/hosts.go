package main

import (
	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/client/hermes"
	"github.com/ibid/ibid/client/openclaw"
	"github.com/ibid/ibid/internal/cli/setup"
)

// hosts lists the hosts that ibid can install itself into.
var hosts = []setup.Host{
	claudecode.Host,
	hermes.Host,
	openclaw.Host,
}
