package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/report"
)

// outputFlags are those that report and bench share.
type outputFlags struct {
	asJSON, asCSV, full                  bool
	since, until                         periodFlag
	by                                   groupingFlag
	html                                 string
	input, cacheRead, cacheWrite, output priceFlag
}

func (f *outputFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "write JSON")
	flags.BoolVar(&f.asCSV, "csv", false, "write CSV")
	flags.StringVar(&f.html, "html", "", "also write a page with charts and every result to `FILE`")
	flags.BoolVar(&f.full, "full", false, "print every table, and not only the summary")
	f.addPeriodTo(command)
	flags.Var(&f.by, "by", "list the spending by day, month, project or model")
	const rest = ", for every model"
	flags.Var(&f.input, "price-input", "the price of a million input tokens"+rest)
	flags.Var(&f.cacheRead, "price-cache-read", "the price of a million tokens read from the prompt cache"+rest)
	flags.Var(&f.cacheWrite, "price-cache-write", "the price of a million tokens written to the prompt cache"+rest)
	flags.Var(&f.output, "price-output", "the price of a million output tokens"+rest)
	command.MarkFlagsMutuallyExclusive("json", "csv")
}

func (f *outputFlags) addPeriodTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&f.since, "since", "count from this day or month on, such as 2026-12-01, 2026-12, today or 7d")
	flags.Var(&f.until, "until", "count up to the end of this day or month")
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

// periodFlag is zero unless it is given.
type periodFlag struct{ start, end time.Time }

func (*periodFlag) String() string { return "" }
func (*periodFlag) Type() string   { return "DATE" }

func (p *periodFlag) Set(text string) (err error) {
	p.start, p.end, err = report.ParsePeriod(text, time.Now())
	return err
}

type groupingFlag report.Grouping

func (*groupingFlag) String() string { return "" }
func (*groupingFlag) Type() string   { return "WHAT" }

func (g *groupingFlag) Set(text string) error {
	*g = groupingFlag(strings.ToLower(text))
	if !slices.Contains(report.Groupings(), report.Grouping(*g)) {
		return fmt.Errorf("use one of %q", report.Groupings())
	}
	return nil
}

func (f *outputFlags) print(w io.Writer, r *report.Report) error {
	switch {
	case f.asJSON:
		return writeJSON(w, r)
	case f.asCSV:
		return r.WriteCSV(w)
	default:
		return r.Print(w, report.View{Full: f.full, By: report.Grouping(f.by)})
	}
}

// check fails before any work is done.
func (f *outputFlags) check() error {
	if !f.until.end.IsZero() && !f.since.start.Before(f.until.end) {
		return errors.New("--until is before --since")
	}
	return f.checkPage()
}

// checkPage keeps "--html session.jsonl" from replacing a recording.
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
