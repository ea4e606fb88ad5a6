package setup

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
)

const timeoutVariable = "IBID_TIMEOUT_MS"

// ClientOptions returns the client's options for a process that the host starts.
// The installed plugin's commands give installedHome. That, and the shared service
// in the plugin's settings, apply unless the environment names others.
func (d Description) ClientOptions(installedHome string) client.Options {
	var recorded Remote
	if installedHome != "" && d.Plugin != nil {
		userHome, _ := os.UserHomeDir() // without one, the host has no plugins there either
		recorded = RecordedIn(d.Plugin.Folder(Env{UserHome: userHome}))
	}
	self, _ := os.Executable() // if unknown, the client looks on the PATH
	options := client.Options{
		Host:          d.Name,
		Home:          cmp.Or(os.Getenv(home.Variable), installedHome),
		Binary:        cmp.Or(home.Binary(), self),
		Timeout:       client.DefaultTimeout,
		ManualConfirm: true,
		Remote:        RemoteFromEnvironment().Over(recorded).Client(),
	}
	if ms, err := strconv.ParseUint(os.Getenv(timeoutVariable), 10, 31); err == nil && ms > 0 {
		options.Timeout = time.Duration(ms) * time.Millisecond
	}
	if err := options.Remote.Check(); err != nil {
		return FailingWith(options, err)
	}
	return options
}

// FailingWith returns the options of a client whose every call fails with cause.
func FailingWith(options client.Options, cause error) client.Options {
	dir, _ := home.Find(options.Home) // without one, no miss is counted
	options.Home = string(dir)
	options.Conn = unusable{cause}
	return options
}

// unusable fails every call, so that a bad address is an outage like any other:
// it is counted, losses are remembered, and redaction fails closed.
type unusable struct{ cause error }

func (u unusable) Invoke(context.Context, string, any, any, ...grpc.CallOption) error { return u.cause }

func (u unusable) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, u.cause
}
