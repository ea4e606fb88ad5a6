package claudecode

import (
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
)

// Options returns the client's options for a process that Claude Code starts.
// The installed plugin's commands give installedHome. That, and the shared service
// in the plugin's settings, apply unless the environment names others.
func Options(installedHome string) client.Options {
	return setup.Describe(Host).ClientOptions(installedHome)
}
