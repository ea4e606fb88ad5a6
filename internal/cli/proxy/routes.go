package proxy

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/lazy"
)

var routeName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// providers are the APIs that any program may use, with the variables from which their SDKs take a base URL.
var providers = []struct {
	route     setup.Route
	variables []string
}{
	{
		setup.Route{Name: "anthropic", Upstream: "https://api.anthropic.com"},
		[]string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"},
	},
	{
		setup.Route{Name: "openai", Upstream: "https://api.openai.com/v1"},
		[]string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
	},
	{
		setup.Route{Name: "gemini", Upstream: "https://generativelanguage.googleapis.com"},
		[]string{"GOOGLE_GEMINI_BASE_URL"},
	},
}

// DefaultRoutes returns the providers' routes and those of the hosts.
func DefaultRoutes(hosts []setup.Description) (routes []setup.Route) {
	for _, provider := range providers {
		routes = append(routes, provider.route)
	}
	for _, host := range hosts {
		if host.Relay != nil {
			routes = append(routes, host.Relay.Routes...)
		}
	}
	return routes
}

// prepareAnyProgram leads each base URL that the user has set through the proxy. Only if a
// provider has none is its usual variable set, since that would outrank the others.
func prepareAnyProgram(run *setup.Run) error {
	for _, provider := range providers {
		isSet := false
		for _, variable := range provider.variables {
			if upstream := os.Getenv(variable); upstream != "" {
				run.Setenv(variable, run.Serve(setup.Route{Name: strings.ToLower(variable), Upstream: upstream}))
				isSet = true
			}
		}
		if !isSet {
			run.Setenv(provider.variables[0], run.Serve(provider.route))
		}
	}
	return nil
}

type login struct {
	header   string
	upstream *url.URL
}

type route struct {
	upstream *url.URL
	logins   []login
}

// routeTable holds routes by name. The one with no name takes every path that no other does.
type routeTable map[string]route

// newRouteTable keeps the last route of each name.
func newRouteTable(routes []setup.Route) (routeTable, error) {
	table := routeTable{}
	for _, given := range routes {
		if given.Name != "" && !routeName().MatchString(given.Name) {
			return nil, errors.New("a route's name may hold only letters, digits, - and _")
		}
		parsed, err := parseRoute(given)
		if err != nil {
			return nil, fmt.Errorf("the upstream of /%s %w", given.Name, err)
		}
		table[given.Name] = parsed
	}
	return table, nil
}

func parseRoute(given setup.Route) (route, error) {
	upstream, err := parseUpstream(given.Upstream)
	if err != nil {
		return route{}, err
	}
	parsed := route{upstream: upstream}
	for _, l := range given.Logins {
		upstream, err := parseUpstream(l.Upstream)
		if err != nil {
			return route{}, err
		}
		parsed.logins = append(parsed.logins, login{l.Header, upstream})
	}
	return parsed, nil
}

// parseUpstream does not quote the URL in its error, since it may hold a key.
func parseUpstream(text string) (*url.URL, error) {
	upstream, err := url.Parse(strings.TrimSpace(text))
	if err != nil || upstream.Host == "" || upstream.Scheme != "http" && upstream.Scheme != "https" {
		return nil, errors.New("is not a URL of the form http[s]://HOST[:PORT][/PATH]")
	}
	return upstream, nil
}

// target returns the URL that a request goes to. Its scheme and host are always a route's.
func (t routeTable) target(request *http.Request) (*url.URL, bool) {
	path := request.URL.EscapedPath()
	name, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	chosen, found := t[name]
	if found && name != "" {
		path = strings.TrimPrefix(path, "/"+name)
	} else {
		chosen, found = t[""]
	}
	if !found {
		return nil, false
	}
	target := *chosen.upstreamFor(request.Header)
	if path != "" {
		target.RawPath = strings.TrimSuffix(target.EscapedPath(), "/") + path
		target.Path, _ = url.PathUnescape(target.RawPath) // both parts are validly escaped
	}
	if target.RawQuery != "" && request.URL.RawQuery != "" {
		target.RawQuery += "&"
	}
	target.RawQuery += request.URL.RawQuery
	return &target, true
}

func (r route) upstreamFor(header http.Header) *url.URL {
	for _, l := range r.logins {
		if header.Get(l.header) != "" {
			return l.upstream
		}
	}
	return r.upstream
}

func (t routeTable) String() string { return "/" + strings.Join(slices.Sorted(maps.Keys(t)), ", /") }
