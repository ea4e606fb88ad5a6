package design_test

import (
	"context"
	"testing"

	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/client/hermes"
	"github.com/ibid/ibid/client/openclaw"
)

// releasedHost is all that another module can say of a Host, whose types are internal.
// scripts/check-api compares such types by name alone, so it misses a change of methods.
type releasedHost[Env, Plan, Finding any] interface {
	Name() string
	Install(Env) (Plan, error)
	Uninstall(Env) (Plan, error)
	Installed(Env) bool
	Examine(context.Context, Env) []Finding
}

func nameOf[Env, Plan, Finding any](host releasedHost[Env, Plan, Finding]) string { return host.Name() }

func TestHostsKeepTheirReleasedMethods(t *testing.T) {
	got := [...]string{nameOf(claudecode.Host), nameOf(hermes.Host), nameOf(openclaw.Host)}
	if want := [...]string{"claude-code", "hermes", "openclaw"}; got != want {
		t.Errorf("got the names %q, want %q", got, want)
	}
}
