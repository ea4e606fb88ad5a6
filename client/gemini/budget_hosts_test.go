//go:build hosts

package gemini_test

import (
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

func TestABudgetRefusesAPrompt(t *testing.T) {
	d := newDriver(t, "GEMINI_API_KEY=dummy")
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	s.WantRefusalShown(d.variables, d.program, "-m", "gemini-3.1-pro-preview", "-p", "Go on.", "--resume", "latest")
}
