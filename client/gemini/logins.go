package gemini

import (
	"cmp"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/lazy"
)

// Each kind of login takes its base URL from a variable of its own.
const (
	keyBaseVariable     = "GOOGLE_GEMINI_BASE_URL"
	vertexBaseVariable  = "GOOGLE_VERTEX_BASE_URL"
	accountBaseVariable = "CODE_ASSIST_ENDPOINT"
)

const (
	keyVariable       = "GEMINI_API_KEY"
	vertexKeyVariable = "GOOGLE_API_KEY"
	projectVariable   = "GOOGLE_CLOUD_PROJECT"
	locationVariable  = "GOOGLE_CLOUD_LOCATION"
)

// The host's names for its logins.
const (
	keyLogin     = "gemini-api-key"
	vertexLogin  = "vertex-ai"
	accountLogin = "oauth-personal"
	machineLogin = "compute-default-credentials"
)

// loginKey is where the settings name the login.
var loginKey = []string{"security", "auth", "selectedType"}

var (
	geminiAPI  = setup.Route{Name: "gemini", Upstream: "https://generativelanguage.googleapis.com"}
	vertex     = setup.Route{Name: "vertex", Upstream: "https://aiplatform.googleapis.com"}
	codeAssist = setup.Route{Name: "code-assist", Upstream: "https://cloudcode-pa.googleapis.com"}
)

// region is what may go into a host name. Even an untrusted folder can set the location.
var region = lazy.Regexp(`^[a-z0-9-]+$`)

// routes returns, by variable, where each login would go without ibid. The user may change login in mid-run.
func (c config) routes() map[string]setup.Route {
	routes := map[string]setup.Route{
		keyBaseVariable: geminiAPI, vertexBaseVariable: c.vertexRoute(), accountBaseVariable: codeAssist,
	}
	for variable, route := range routes {
		route.Upstream = cmp.Or(c.variables.get(variable), route.Upstream)
		routes[variable] = route
	}
	if !c.hasChosenLogin() && c.login() == machineLogin {
		// That variable would make the host choose another login.
		delete(routes, keyBaseVariable)
	}
	return routes
}

func (c config) vertexRoute() setup.Route {
	route := vertex
	location := c.variables.get(locationVariable)
	switch {
	case location == "us" || location == "eu":
		route.Upstream = "https://aiplatform." + location + ".rep.googleapis.com"
	case c.variables.get(vertexKeyVariable) != "":
		// With a key, the host ignores the region.
	case location != "global" && region().MatchString(location):
		route.Upstream = "https://" + location + "-aiplatform.googleapis.com"
	}
	return route
}

func (c config) routeInUse() setup.Route {
	switch c.login() {
	case vertexLogin:
		return c.routes()[vertexBaseVariable]
	case accountLogin, machineLogin:
		return c.routes()[accountBaseVariable]
	}
	return c.routes()[keyBaseVariable]
}

func (c config) hasChosenLogin() bool { return c.chosenLogin() != "" }

func (c config) chosenLogin() string {
	chosen, _ := c.settings.get(loginKey...).(string)
	return chosen
}

// login returns the one that the host would use without ibid. It is empty if the host would ask.
func (c config) login() string {
	isOn := func(variable string) bool { return c.variables.get(variable) == "true" }
	switch {
	case c.hasChosenLogin():
		return c.chosenLogin()
	case isOn("GOOGLE_GENAI_USE_GCA"):
		return accountLogin
	case isOn("GOOGLE_GENAI_USE_VERTEXAI"):
		return vertexLogin
	case c.variables.get(keyVariable) != "":
		return keyLogin
	case isOn("CLOUD_SHELL") || isOn("GEMINI_CLI_USE_COMPUTE_ADC"):
		return machineLogin
	}
	return ""
}

// needsKeyLogin reports whether the settings must name the login. Given a key and a base URL
// but no such setting, the host ends with "Invalid auth method selected".
func (c config) needsKeyLogin() bool { return !c.hasChosenLogin() && c.login() == keyLogin }
