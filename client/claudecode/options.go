package claudecode

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
)

// Options returns the client's options for a process that Claude Code starts.
// The installed plugin's commands give installedHome. That, and the shared service
// in the plugin's settings, apply unless the environment names others.
func Options(installedHome string) client.Options {
	var recorded setup.Remote
	if installedHome != "" {
		userHome, _ := os.UserHomeDir() // without one, the host has no plugins there either
		recorded = setup.RecordedIn(pluginDir(configDir(userHome)))
	}
	self, _ := os.Executable() // if unknown, the client looks on the PATH
	options := client.Options{
		Host: name, Home: cmp.Or(os.Getenv(home.Variable), installedHome), Binary: cmp.Or(os.Getenv("IBID_BIN"), self),
		Timeout: client.DefaultTimeout, ManualConfirm: true, Remote: setup.RemoteFromEnvironment().Over(recorded).Client(),
	}
	if ms, err := strconv.ParseUint(os.Getenv("IBID_TIMEOUT_MS"), 10, 31); err == nil && ms > 0 {
		options.Timeout = time.Duration(ms) * time.Millisecond
	}
	if err := options.Remote.Check(); err != nil {
		return failingWith(options, err)
	}
	return options
}

// failingWith returns the options of a client whose every call fails with cause.
func failingWith(options client.Options, cause error) client.Options {
	dir, _ := home.Find(options.Home) // without one, no miss is counted
	options.Conn, options.Home = unusable{cause}, string(dir)
	return options
}

// unusable fails every call, so that a bad address is an outage like any other:
// it is counted, losses are remembered, and redaction fails closed.
type unusable struct{ cause error }

func (u unusable) Invoke(context.Context, string, any, any, ...grpc.CallOption) error { return u.cause }

func (u unusable) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, u.cause
}
