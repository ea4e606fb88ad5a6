//go:build hosts

package codex_test

import (
	"fmt"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

func TestABudgetRefusesAPrompt(t *testing.T) {
	d := newDriver(t, scriptModel)
	d.configure(t, "config.toml", quiet+fmt.Sprintf("openai_base_url = %q\n", d.ModelURL))
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	s.WantRefusalShown(d.variables, d.program, "exec", "--skip-git-repo-check", "-m", d.model, "resume", "--last", "Go on.")
}
