package setup

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/local/home"
)

// Relay describes how a host's requests are led through the proxy.
type Relay struct {
	// Program is the name of the host's command, by which "ibid run" knows it.
	Program string
	// Routes are what "ibid proxy" offers this host, beside the providers' own.
	Routes []Route
	// Prepare points one run of the host at the proxy, and gives it the expand tool.
	// Whatever it changes outside the run's folder, it undoes through AtEnd.
	Prepare func(*Run) error
	// Examine says what a run would find. A host with no plugin must have it.
	Examine func(Env) []Finding
}

// Route leads the requests below /NAME on the proxy to one upstream.
type Route struct {
	Name string
	// Upstream is the base URL that takes the place of /NAME.
	Upstream string
	// Logins are for a host that sends several kinds of login to one base URL. The first
	// that fits a request is used in place of Upstream.
	Logins []Login
}

// Finding says where a program's requests go under "ibid run". It leaves out the URL's path and
// user, which may hold a key.
func (r Route) Finding(program string) Finding {
	upstream, err := url.Parse(r.Upstream)
	if err != nil || upstream.Host == "" {
		return Warn("the base URL that "+program+" is set to use is no URL", "mend that setting")
	}
	what := "ibid run -- " + program + " leads its requests to " + upstream.Host
	for _, login := range r.Logins {
		if other, err := url.Parse(login.Upstream); err == nil {
			what += " or, by its login, to " + other.Host
		}
	}
	return Pass(what)
}

// Login is a kind of login with an upstream of its own.
type Login struct {
	// Header is one that only this login sends. Its value is not looked at.
	Header   string
	Upstream string
}

// Run is one run of a program behind a proxy of its own.
type Run struct {
	Env
	// Args are the program's arguments, without its name. Prepare may change them.
	Args []string
	// Variables, each as NAME=VALUE, are added to the program's environment.
	Variables []string
	// Routes are those that the proxy serves.
	Routes []Route
	// ProxyURL is the proxy's base URL.
	ProxyURL string
	// OuterProxyURL is that of another run, inside which this one was started.
	OuterProxyURL string
	// Folder is private to the user, and is removed when the run ends.
	Folder string

	undo []func() error
}

// AtEnd has undo called when the run ends, even if it never started.
func (r *Run) AtEnd(undo func() error) { r.undo = append(r.undo, undo) }

// End undoes what Prepare did, the last thing first.
func (r *Run) End() (err error) {
	for _, undo := range slices.Backward(r.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// Serve adds a route, and returns the base URL to give to the host in place of its upstream.
func (r *Run) Serve(route Route) string {
	if r.OuterProxyURL != "" && strings.HasPrefix(route.Upstream, r.OuterProxyURL+"/") {
		// A request must not be rewritten twice.
		return route.Upstream
	}
	r.Routes = append(r.Routes, route)
	return r.ProxyURL + "/" + route.Name
}

// Setenv sets a variable for the program.
func (r *Run) Setenv(name, value string) { r.Variables = append(r.Variables, name+"="+value) }

// WriteFile makes a file that lasts as long as the run, and returns its path.
func (r *Run) WriteFile(name string, data []byte) (string, error) {
	path := filepath.Join(r.Folder, name)
	return path, os.WriteFile(path, data, 0o600)
}

// MCPServer says how a host starts the server of the expand tool.
type MCPServer struct {
	Command string
	Args    []string
	// Env is set for the server. It holds no secret.
	Env map[string]string
	// Inherited names the variables that the server needs from the host's environment, for a
	// host that passes on only those it is told to. Their values must stay out of files and arguments.
	Inherited []string
}

// MCPServer returns the server that expands this run's markers.
func (r *Run) MCPServer() MCPServer {
	server := MCPServer{Command: r.Binary, Args: []string{"mcp"}, Env: map[string]string{home.Variable: string(r.Home)}}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "IBID_") && name != home.Variable {
			server.Inherited = append(server.Inherited, name)
		}
	}
	return server
}
