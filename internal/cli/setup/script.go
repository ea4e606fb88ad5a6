package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/launch"
)

const (
	// scriptTime bounds a probe's script, and callTime each of its calls to the service.
	scriptTime = time.Minute
	callTime   = 15 * time.Second
)

// FindProgram prefers the copy of a program that the host's installer brings to the one on the PATH.
func FindProgram(bundled, name string) (string, error) {
	if path, err := exec.LookPath(bundled); err == nil {
		return path, nil
	}
	return exec.LookPath(name)
}

// ProbeCommand returns a command in which a plugin folds whatever the user's profile is,
// and has time to start the service.
func ProbeCommand(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	timeout := fmt.Sprintf("%s=%d", timeoutVariable, callTime.Milliseconds())
	command.Env = append(os.Environ(), launch.ProfileVariable+"=exact", timeout)
	return command
}

// RunScript has a plugin's script make the round trip, and checks the outcome. The script
// gets {"session", "text"} on standard input, and prints {"reply", "expansion"}. The log
// is what it wrote on standard error.
func (p Probe) RunScript(ctx context.Context, program string, args ...string) (log string, err error) {
	ctx, cancel := context.WithTimeout(ctx, scriptTime)
	defer cancel()
	input, _ := json.Marshal(map[string]string{"session": p.Session, "text": p.Text}) // strings always encode
	var stderr strings.Builder
	command := ProbeCommand(ctx, program, args...)
	// The host may run without this environment, so the plugin must find ibid by its own settings.
	command.Env = append(command.Env, home.Variable+"=", home.BinaryVariable+"=")
	command.Env = append(command.Env, p.env...)
	command.Stdin = bytes.NewReader(input)
	command.Stderr = &stderr
	output, err := command.Output()
	log = strings.TrimSpace(stderr.String())
	if err != nil {
		return log, err
	}
	var outcome struct{ Reply, Expansion string }
	if err := json.Unmarshal(output, &outcome); err != nil {
		return log, err
	}
	return log, p.Check(outcome.Reply, outcome.Expansion)
}
