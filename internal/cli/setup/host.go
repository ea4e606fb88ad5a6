// Package setup holds the steps that all agent hosts share: install, uninstall, the
// checks of "ibid doctor" and finding their logs. A host is a [Description]. Its
// functions only plan changes, and this package makes them.
package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ibid/ibid/internal/local/home"
)

// Host is an agent program that ibid can install itself into. NewHost makes one.
type Host interface {
	// Name is what the user types, as in "ibid install hermes".
	Name() string
	// Folder is where the plugin lies once it is installed, with its settings.
	Folder(Env) string
	// Install plans the state in which the plugin is installed. It must fail rather
	// than plan to overwrite a config that it cannot parse.
	Install(Env) (Plan, error)
	// Uninstall plans the removal of what Install added, and nothing else.
	Uninstall(Env) (Plan, error)
	// Installed reports whether there is any trace of the plugin.
	Installed(Env) bool
	// Examine checks an installed plugin, and proves a round trip through it.
	Examine(context.Context, Env) []Finding
}

// Env is where things are on this machine.
type Env struct {
	// UserHome is the user's home folder.
	UserHome string
	Home     home.Dir
	// Binary is the absolute path of this program.
	Binary string
	// Remote is what the environment says of a shared service.
	Remote Remote
	// StatusLine asks an install to set the host's status line too.
	StatusLine bool
}

// NewEnv describes this process.
func NewEnv(dir home.Dir) (Env, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return Env{}, fmt.Errorf("find the hosts' settings: %w", err)
	}
	binary, err := os.Executable()
	if err != nil {
		return Env{}, fmt.Errorf("find this program: %w", err)
	}
	// A package manager's link outlives the version that it points to.
	if link, err := exec.LookPath("ibid"); err == nil && filepath.IsAbs(link) && sameFile(link, binary) {
		binary = link
	}
	return Env{UserHome: userHome, Home: dir, Binary: binary, Remote: RemoteFromEnvironment()}, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Level says how a check came out.
type Level string

// The levels.
const (
	OK Level = "ok"
	// Warning means that ibid works, with a cost or a gap that the user should know.
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is the outcome of one check.
type Finding struct {
	Level Level  `json:"level"`
	What  string `json:"what"`
	// Fix says what to do about a warning or a problem.
	Fix string `json:"fix,omitempty"`
}

// Pass is the finding of a check that came out well.
func Pass(what string) Finding { return Finding{Level: OK, What: what} }

// Warn is a finding at the level Warning.
func Warn(what, fix string) Finding { return Finding{Level: Warning, What: what, Fix: fix} }

// Fail is a finding at the level Problem.
func Fail(what, fix string) Finding { return Finding{Level: Problem, What: what, Fix: fix} }
