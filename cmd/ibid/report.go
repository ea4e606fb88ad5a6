package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

// reportPatience allows for a page of every session in a large store.
const reportPatience = 10 * time.Minute

// outputFlags are those that report and bench share.
type outputFlags struct {
	asJSON, asCSV                        bool
	html                                 string
	input, cacheRead, cacheWrite, output priceFlag
}

func (f *outputFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "write JSON")
	flags.BoolVar(&f.asCSV, "csv", false, "write CSV")
	flags.StringVar(&f.html, "html", "", "also write a page with charts and every result to `FILE`")
	const rest = " (default from the config)"
	flags.Var(&f.input, "price-input", "the price of a million input tokens"+rest)
	flags.Var(&f.cacheRead, "price-cache-read", "the price of a million tokens read from the prompt cache"+rest)
	flags.Var(&f.cacheWrite, "price-cache-write", "the price of a million tokens written to the prompt cache"+rest)
	flags.Var(&f.output, "price-output", "the price of a million output tokens"+rest)
	command.MarkFlagsMutuallyExclusive("json", "csv")
}

// priceFlag is nil unless it is given.
type priceFlag struct{ value *float64 }

func (*priceFlag) String() string { return "" }
func (*priceFlag) Type() string   { return "PRICE" }

func (p *priceFlag) Set(text string) error {
	var price config.Price
	err := price.UnmarshalText([]byte(text))
	p.value = (*float64)(&price)
	return err
}

type printable interface {
	Print(io.Writer) error
	WriteCSV(io.Writer) error
}

func (f *outputFlags) print(w io.Writer, r printable) error {
	switch {
	case f.asJSON:
		return writeJSON(w, r)
	case f.asCSV:
		return r.WriteCSV(w)
	default:
		return r.Print(w)
	}
}

// checkPage fails before any work is done, and keeps "--html session.jsonl" from
// replacing a recording.
func (f *outputFlags) checkPage() error {
	if f.html == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(f.html)); err != nil {
		return fmt.Errorf("--html %s: %w", f.html, errors.Unwrap(err))
	}
	info, err := os.Stat(f.html)
	switch extension := strings.ToLower(filepath.Ext(f.html)); {
	case err != nil:
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("--html %s: it is not a regular file", f.html)
	case info.Size() > 0 && extension != ".html" && extension != ".htm":
		return fmt.Errorf("--html %s: it exists and its name does not end in .html, so it is left alone", f.html)
	}
	return nil
}

// savePage replaces the file whole, with one that only its owner can read.
func (f *outputFlags) savePage(write func(io.Writer) error) error {
	err := writePrivately(f.html, write)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("--html %s: %w", f.html, failed.Err)
	}
	return err
}

type reportFlags struct {
	outputFlags
	asLine bool
}

func newReport() *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:   "report [SESSION]",
		Short: "Show savings and budgets of live sessions",
		Long: `Shows what ibid saved in every session, or in the one whose id begins with SESSION,
and where the budgets stand. A saving counts once its reply is known to have arrived.

If your hosts use several services, it shows each. Without SESSION, --json, --csv,
--html and --line cover only the first, and IBID_ADDRESS picks another.`,
		Example:           "  ibid report\n  ibid report 3f2a --html report.html\n  ibid report 3f2a --line",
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
	if err := f.checkPage(); err != nil {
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
