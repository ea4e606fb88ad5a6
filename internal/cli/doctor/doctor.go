// Package doctor checks the service and each installed plugin, and names the fix
// for whatever is wrong.
package doctor

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/status"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Section holds the findings about the service or one host.
type Section struct {
	Subject  string          `json:"subject"`
	Findings []setup.Finding `json:"findings"`
}

// Report is the form that "ibid doctor --json" writes.
type Report []Section

// Examine runs every check. It starts the local service, unless every plugin uses a shared one.
// The relayed hosts are those that have no plugin.
func Examine(ctx context.Context, env setup.Env, hosts []setup.Host, relayed ...setup.Host) Report {
	var report, plugins Report
	answers := map[setup.Remote]bool{}
	// examine reports whether a round trip through a plugin is worth waiting for.
	examine := func(remote setup.Remote) bool {
		if _, examined := answers[remote]; examined {
			return answers[remote]
		}
		answers[remote] = false
		if remote.Address == "" {
			if err := status.CheckNotHung(env.Home); err != nil {
				report = append(report, Section{"service", []setup.Finding{{Level: setup.Problem, What: err.Error()}}})
				return false
			}
		}
		report = append(report, examineService(ctx, env, remote))
		forgetProbes(ctx, env, remote)
		answers[remote] = true
		return true
	}
	var names []string
	for _, host := range hosts {
		names = append(names, host.Name())
		if !host.Installed(env) {
			continue
		}
		findings, recorded := examineFiles(env, host)
		remote := env.Remote.Over(recorded)
		if examine(remote) {
			findings = slices.Concat(findings, host.Examine(ctx, env), examinePause(env, remote))
			forgetProbes(ctx, env, remote)
		}
		plugins = append(plugins, Section{host.Name(), findings})
	}
	if len(plugins) == 0 {
		examine(env.Remote.Over(setup.Remote{}))
	}
	for _, host := range relayed {
		if host.Installed(env) {
			plugins = append(plugins, Section{host.Name(), host.Examine(ctx, env)})
		}
	}
	if len(plugins) == 0 {
		fix := "ibid install, or ibid install HOST, where HOST is one of " + strings.Join(names, ", ")
		report = append(report, Section{"hosts", []setup.Finding{setup.Warn("ibid is installed in no host", fix)}})
	}
	return append(report, plugins...)
}

// examinePause speaks up for a plugin that a pause does not reach.
func examinePause(env setup.Env, remote setup.Remote) []setup.Finding {
	if _, err := os.Stat(env.Home.Paused()); err != nil || remote.Address == "" {
		return nil
	}
	what := "the pause does not reach " + remote.Address + ", so folding goes on; no round trip was tried"
	return []setup.Finding{{Level: setup.Warning, What: what, Fix: "ibid resume"}}
}

// examineFiles also returns the service that the plugin was installed for.
func examineFiles(env setup.Env, host setup.Host) ([]setup.Finding, setup.Remote) {
	// This environment may name any service. That makes no file out of date.
	env.Remote = setup.Remote{}
	again := "ibid install " + host.Name()
	plan, err := host.Install(env)
	if err != nil {
		return []setup.Finding{{Level: setup.Problem, What: err.Error(), Fix: "mend that, then run " + again}}, plan.Remote()
	}
	if pending := plan.Pending(); len(pending) > 0 {
		what := pending[0].Path + " is not as this version of ibid installs it: " +
			"ibid has been moved or upgraded, or the file edited"
		return []setup.Finding{{Level: setup.Problem, What: what, Fix: again}}, plan.Remote()
	}
	return []setup.Finding{{Level: setup.OK, What: "the plugin is installed and up to date"}}, plan.Remote()
}

// Healthy reports whether there is no problem. Warnings do not count.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r, func(s Section) bool {
		return slices.ContainsFunc(s.Findings, func(f setup.Finding) bool { return f.Level == setup.Problem })
	})
}

// Print writes the report for a person.
func (r Report) Print(w io.Writer) error {
	var out strings.Builder
	for _, section := range r {
		fmt.Fprintln(&out, section.Subject)
		for _, finding := range section.Findings {
			// A finding may quote a program's output. Its lines stay under the first.
			what := strings.ReplaceAll(terminal.Text(finding.What), "\n", "\n"+strings.Repeat(" ", 13))
			fmt.Fprintf(&out, "  %-8s %s\n", finding.Level, what)
			if finding.Fix != "" {
				fmt.Fprintf(&out, "  %-8s fix: %s\n", "", terminal.Line(finding.Fix))
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
