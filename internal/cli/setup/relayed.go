package setup

import (
	"context"
	"fmt"
	"os/exec"
)

// relayed is a host with no plugin, which only "ibid run" reaches.
type relayed struct{ described }

// Relayed returns the hosts that have no plugin.
func Relayed(descriptions []Description) []Host {
	var hosts []Host
	for _, d := range descriptions {
		if d.Plugin == nil && d.Relay != nil {
			hosts = append(hosts, NewHost(d))
		}
	}
	return hosts
}

func (h *relayed) Folder(Env) string { return "" }

func (h *relayed) Install(Env) (Plan, error) {
	return Plan{}, fmt.Errorf(`%s needs no plugin: start it with "ibid run -- %s"`, h.Title, h.Relay.Program)
}

func (h *relayed) Uninstall(Env) (Plan, error) {
	return Plan{}, fmt.Errorf(`%s has no plugin: start it without "ibid run"`, h.Title)
}

// Installed reports whether the host itself is on the PATH, since it needs nothing of ibid's.
func (h *relayed) Installed(Env) bool {
	_, err := exec.LookPath(h.Relay.Program)
	return err == nil
}

func (h *relayed) Examine(_ context.Context, env Env) []Finding { return h.Relay.Examine(env) }
