package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/text/terminal"
)

// overBudget differs from 1, an error, and from 2, with which a Go program crashes.
const overBudget exitStatus = 3

type budgetFlags struct {
	asJSON bool
	failOn string
}

func newBudget() *cobra.Command {
	flags := budgetFlags{failOn: string(budget.Passed)}
	command := &cobra.Command{
		Use:   "budget [SESSION]",
		Short: "Show what was billed and each limit, and fail if one is passed",
		Long: `Shows what providers billed today and this month, and where each limit on the day, the
month and SESSION stands. The exit status is 3 if one of those is passed, and 1 on an error.

Without SESSION it covers the first service in use. IBID_ADDRESS picks another.`,
		Example:           "  ibid budget\n  ibid budget --fail-on warning >/dev/null && ./nightly-agent",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              inHome(flags.run),
	}
	command.Flags().BoolVar(&flags.asJSON, "json", false, "write JSON")
	states := choice{&flags.failOn, []string{string(budget.Warning), string(budget.Passed)}}
	command.Flags().Var(states, "fail-on", "the state from which the exit status is 3: warning or passed")
	return command
}

func (f *budgetFlags) run(command *cobra.Command, dir home.Dir, args []string) error {
	r, err := fetchBudgets(command, dir, strings.ToValidUTF8(strings.Join(args, ""), "\ufffd"))
	if err != nil {
		return err
	}
	if r.Budgets == nil {
		return fmt.Errorf("%v runs an older ibid, which has no budgets in money", r.service)
	}
	if err := f.print(command.OutOrStdout(), r); err != nil {
		return err
	}
	for _, g := range r.Budgets.Limits {
		// Another session's limit does not hold up a script that begins its own.
		applies := g.Session == "" || len(args) > 0
		if applies && g.State.Level() >= budget.State(f.failOn).Level() {
			return overBudget
		}
	}
	return checkConfigOf(r.service)
}

// checkConfigOf keeps a script from running on a limit that was mistyped, and so ignored.
func checkConfigOf(service setup.Service) error {
	problems := config.Load(configFile()).Problems
	if !service.IsLocal() || len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("part of the config is ignored, so a limit may be missing: %s", problems[0])
}

func fetchBudgets(command *cobra.Command, dir home.Dir, session string) (*serviceReport, error) {
	if session != "" {
		return findSession(command.Context(), dir, servicesToSearch(dir), &ibidv1.GetReportRequest{Session: session})
	}
	services := servicesInUse(dir)
	for _, other := range services[1:] {
		terminal.Warn(command.ErrOrStderr(), "this covers only %v. For %v, set %s", services[0], other, selecting(other))
	}
	return fetchReport(command.Context(), dir, services[0], &ibidv1.GetReportRequest{Brief: true})
}

func (f *budgetFlags) print(w io.Writer, r *serviceReport) error {
	if f.asJSON {
		return writeJSON(w, r.Budgets)
	}
	lines := []string{r.BilledLine()}
	for _, g := range r.Budgets.Limits {
		lines = append(lines, g.Sentence())
	}
	if len(r.Budgets.Limits) == 0 {
		lines = append(lines, "No limit is set on the day or the month. Try day_cost under [budget] in the config.")
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
