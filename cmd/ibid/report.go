package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

// reportPatience allows for a page of every session in a large store.
const reportPatience = 10 * time.Minute

type reportFlags struct {
	outputFlags
	asLine bool
}

func newReport() *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:   "report [SESSION]",
		Short: "Show what live sessions cost, what ibid saved, and the budgets",
		Long: `Shows what was spent and what ibid saved in every session, or in the one whose id begins
with SESSION, where the bill went, and what would lower it. A saving counts once its reply
is known to have arrived.

If your hosts use several services, it shows each. Without SESSION, --json, --csv,
--html and --line cover only the first, and IBID_ADDRESS picks another.`,
		Example:           "  ibid report\n  ibid report --since 7d --by day\n  ibid report 3f2a --html report.html",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              inHome(flags.run),
	}
	flags.addTo(command)
	command.Flags().BoolVar(&flags.asLine, "line", false,
		"write one line for a status bar: today's budget, and SESSION if it is given")
	command.MarkFlagsMutuallyExclusive("json", "csv", "line")
	command.MarkFlagsMutuallyExclusive("html", "line")
	return command
}

func (f *reportFlags) run(command *cobra.Command, dir home.Dir, args []string) error {
	if err := f.check(); err != nil {
		return err
	}
	request := &ibidv1.GetReportRequest{
		Session:         strings.ToValidUTF8(strings.Join(args, ""), "\ufffd"),
		Brief:           f.asLine,
		Page:            f.html != "",
		InputPrice:      f.input.value,
		CacheReadPrice:  f.cacheRead.value,
		CacheWritePrice: f.cacheWrite.value,
		OutputPrice:     f.output.value,
		Since:           timestampOf(f.since.start),
		Until:           timestampOf(f.until.end),
	}
	if request.GetSession() == "" {
		return f.showServices(command, dir, request)
	}
	services := servicesToSearch(dir)
	if f.asLine {
		// A status bar asks all the time, and must not keep an unused service running.
		services = servicesInUse(dir)
	}
	r, err := findSession(command.Context(), dir, services, request)
	if err != nil {
		return err
	}
	return f.show(command, r)
}

func timestampOf(at time.Time) *timestamppb.Timestamp {
	if at.IsZero() {
		return nil
	}
	return timestamppb.New(at)
}

// showServices reports on every session of each service in use. A document holds
// one service's figures, since each has its own prices and budgets.
func (f *reportFlags) showServices(command *cobra.Command, dir home.Dir, request *ibidv1.GetReportRequest) error {
	services := servicesInUse(dir)
	if f.asJSON || f.asCSV || f.asLine || f.html != "" {
		for _, other := range services[1:] {
			terminal.Warn(command.ErrOrStderr(), "this covers only %v. For %v, set %s",
				services[0], other, selecting(other))
		}
		services = services[:1]
	}
	var problems []error
	for i, service := range services {
		r, err := fetchReport(command.Context(), dir, service, request)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if i > 0 {
			fmt.Fprintln(command.OutOrStdout())
		}
		if len(services) > 1 {
			fmt.Fprintf(command.OutOrStdout(), "From %s:\n\n", terminal.Line(service.String()))
		}
		if err := f.show(command, r); err != nil {
			return err
		}
	}
	return warnOf(command, problems)
}

func (f *reportFlags) show(command *cobra.Command, r *serviceReport) error {
	// An older service passes over what it does not know, and gives no currency.
	if r.Currency == "" && (f.by != "" || !f.since.start.IsZero() || !f.until.end.IsZero()) {
		return fmt.Errorf("%v runs an older ibid, which has no --since, --until or --by", r.service)
	}
	for _, skipped := range r.Skipped {
		terminal.Warn(command.ErrOrStderr(), "skipped session %s: %s", skipped.Session, skipped.Cause)
	}
	if f.html != "" {
		if err := f.savePage(func(w io.Writer) error { _, err := w.Write(r.page); return err }); err != nil {
			return err
		}
	}
	if f.asLine {
		_, err := fmt.Fprintln(command.OutOrStdout(), r.Line())
		return err
	}
	return f.print(command.OutOrStdout(), &r.Report)
}
