package claudecode

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/cli/setup"
)

const (
	hostTime = 90 * time.Second
	// probeFile is what the scripted model prints.
	probeFile = "probe.txt"
)

// inherited are the variables that Claude Code needs to start, and those by which the module chooses its route.
var inherited = strings.Fields(`PATH SHELL LANG SYSTEMROOT COMSPEC PATHEXT CLAUDE_CODE_GIT_BASH_PATH
	HTTPS_PROXY HTTP_PROXY ALL_PROXY NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED`)

// quiet keeps Claude Code off the network.
var quiet = []string{
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
	"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1", "NO_PROXY=127.0.0.1",
}

// examineRoute runs Claude Code with the installed plugin, since only the host can load the hooks module.
func examineRoute(ctx context.Context, env setup.Env) setup.Finding {
	const unknown = "the hooks module was not tried, and the route in use is not known: "
	if _, err := exec.LookPath(program); err != nil {
		return setup.Warn(unknown+program+" is not on the PATH", "put it there, and run ibid doctor again")
	}
	if file := managedProvider(); file != "" {
		return setup.Warn(unknown+file+" chooses the provider, so a scripted model cannot stand in",
			"in Claude Code, ask for its tools: "+moduleExpand+" is the module's")
	}
	probe := setup.NewUUIDProbe()
	defer os.Remove(statePath(env.Home, probe.Session) + ".lock")
	defer forget(env.Home, probe.Session)
	seen, err := runScripted(ctx, env, probe)
	if err != nil {
		return setup.Warn(unknown+err.Error(), "check that "+program+" starts")
	}
	route := "the classic hooks"
	if seen.hasModule {
		route = "the hooks module"
	}
	if err := probe.Check(seen.repeat, seen.expansion); err != nil {
		return setup.Fail(fmt.Sprintf("in Claude Code itself, by %s, %v", route, err),
			"ibid install "+name+", and see "+env.Home.Log())
	}
	what := "the route in use is " + route + ": Claude Code itself folded a repeat and expanded it"
	if !seen.hasModule {
		return setup.Warn(what+". This route covers fewer tools, and cannot retire results",
			"update Claude Code; with a shared service, also see docs/claude-code.md")
	}
	return setup.Pass(what)
}

// managedProvider returns the administrator's file, if any, that would send the probe to a real provider.
func managedProvider() string {
	for _, layer := range loadSettings(managedDir(), "").layers {
		for variable := range field[fields](layer.fields, "env") {
			if variable == "ANTHROPIC_BASE_URL" || strings.HasPrefix(variable, "CLAUDE_CODE_USE_") {
				return layer.path
			}
		}
	}
	return ""
}

// runScripted gives Claude Code a home of its own and a dummy key, so that it has neither
// the user's login nor their other hooks.
func runScripted(ctx context.Context, env setup.Env, probe setup.Probe) (sighting, error) {
	folder, err := os.MkdirTemp("", "ibid-doctor-")
	if err != nil {
		return sighting{}, err
	}
	defer os.RemoveAll(folder)
	if err := os.WriteFile(filepath.Join(folder, probeFile), []byte(probe.Text), 0o600); err != nil {
		return sighting{}, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return sighting{}, err
	}
	model := &scriptedModel{}
	server := &http.Server{Handler: model, ReadHeaderTimeout: hostTime}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer server.Close()

	ctx, cancel := context.WithTimeout(ctx, hostTime)
	defer cancel()
	command := setup.ProbeCommand(ctx, program, "--print", "Test ibid.", "--session-id", probe.Session,
		"--plugin-dir", pluginFolder(env), "--allowedTools", "Bash(cat "+probeFile+")", mcpExpand)
	command.Dir, command.WaitDelay = folder, time.Second
	command.Env = slices.Concat(slices.DeleteFunc(command.Env, isWithheld), quiet, []string{
		"HOME=" + folder, "USERPROFILE=" + folder, "TMPDIR=" + folder, "CLAUDE_CODE_TMPDIR=" + folder,
		configVariable + "=" + filepath.Join(folder, ".claude"),
		"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=http://" + listener.Addr().String(),
	})
	output, err := command.CombinedOutput()
	seen := model.sighting()
	if seen.repeat == "" {
		err = errors.Join(err, errors.New("it made no tool calls"))
		return seen, fmt.Errorf("%s: %w: %.300s", program, err, strings.TrimSpace(string(output)))
	}
	return seen, nil
}

func isWithheld(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return !slices.Contains(inherited, name) && !strings.HasPrefix(name, "IBID_")
}
