package setup

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/client"
)

// Service is the user's own service or a shared one.
type Service struct {
	// Remote is zero for the user's own.
	Remote Remote
	// Hosts names the hosts whose plugins use it.
	Hosts []string
}

// IsLocal reports whether it is the user's own service.
func (s Service) IsLocal() bool { return s.Remote.Address == "" }

// String names the service, and who uses it, for a person.
func (s Service) String() string {
	name := "the local service"
	if !s.IsLocal() {
		name = "the shared service at " + s.Remote.Address
	}
	if len(s.Hosts) == 0 {
		return name
	}
	return name + " (used by " + strings.Join(s.Hosts, ", ") + ")"
}

// Services returns the services in use, the local one first: those that the plugins
// were installed for, or else the local one. An address in the environment picks one.
//
// A plugin that was installed for another folder of ibid's does not count, so that
// a scratch IBID_HOME never reaches a real service.
func (e Env) Services(hosts []Host) []Service {
	var services []Service
	for _, host := range hosts {
		recorded := settingsIn(host.Folder(e))
		if !sameFolder(recorded.Home, string(e.Home)) || !e.Remote.allows(recorded.Remote) {
			continue
		}
		services = withHost(services, e.Remote.Over(recorded.Remote), host.Name())
	}
	if len(services) == 0 {
		return []Service{serviceAt(e.Remote.Over(Remote{}))}
	}
	if at := slices.IndexFunc(services, Service.IsLocal); at > 0 {
		services[0], services[at] = services[at], services[0]
	}
	return services
}

func sameFolder(a, b string) bool { return a != "" && (a == b || sameFile(a, b)) }

// allows reports whether r names no address, or the recorded one.
func (r Remote) allows(recorded Remote) bool {
	return r.Address == "" || r.Address == recorded.Address || r.Address == client.Local && recorded.Address == ""
}

// serviceAt drops a token that has no address to go with.
func serviceAt(remote Remote) Service {
	if remote.Address == "" {
		return Service{}
	}
	return Service{Remote: remote}
}

func withHost(services []Service, remote Remote, host string) []Service {
	service := serviceAt(remote)
	at := slices.IndexFunc(services, func(known Service) bool { return known.Remote == service.Remote })
	if at < 0 {
		at = len(services)
		services = append(services, service)
	}
	services[at].Hosts = append(services[at].Hosts, host)
	return services
}
