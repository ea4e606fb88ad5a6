// Package status describes the service and its store, whether or not it is running.
package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/store"
)

// Status is the form that "ibid status --json" writes.
type Status struct {
	// Address is set for a shared service, and Hosts if plugins are installed for the service.
	Address string   `json:"address,omitempty"`
	Hosts   []string `json:"hosts,omitempty"`
	Running bool     `json:"running"`
	// PID is zero if the service is not running.
	PID           uint32 `json:"pid"`
	Version       string `json:"version,omitempty"`
	UptimeSeconds int64  `json:"uptime_seconds"`
	Home          string `json:"home"`
	Sessions      uint64 `json:"sessions"`
	Markers       uint64 `json:"markers"`
	Chunks        uint64 `json:"chunks"`
	LogicalBytes  uint64 `json:"logical_bytes"`
	StoredBytes   uint64 `json:"stored_bytes"`
	Paused        bool   `json:"paused"`
	// Budgets has the limits on the day and the month, and those of sessions that need attention today.
	// BudgetsUnknown says why they could not be read.
	Budgets        []budget.Gauge `json:"budgets,omitempty"`
	BudgetsUnknown string         `json:"budgets_unknown,omitempty"`
	// Missed counts the calls that plugins let through because no answer came.
	Missed []missed.Count `json:"missed"`
	// Others are further services that plugins on this machine use.
	Others []Status `json:"others,omitempty"`
}

// Read asks the service through c, or else looks at the store itself.
func Read(ctx context.Context, c *client.Client, dir home.Dir) (Status, error) {
	s, err := readService(ctx, c, dir)
	s.Home, s.Missed = string(dir), missed.Read(dir)
	if c.Address() != client.Local {
		s.Address = c.Address()
		return s, err
	}
	_, notPaused := os.Stat(dir.Paused())
	s.Paused = notPaused == nil
	return s, err
}

func readService(ctx context.Context, c *client.Client, dir home.Dir) (Status, error) {
	live, err := c.Status(ctx)
	if errors.Is(err, client.ErrUnavailable) && c.Address() == client.Local {
		atRest, restErr := readAtRest(ctx, dir)
		if !errors.Is(restErr, daemon.ErrRunning) {
			return atRest, restErr
		}
		live, err = c.Status(ctx) // it was starting
	}
	s := Status{
		Running: true, PID: live.GetPid(), Version: live.GetVersion(), UptimeSeconds: live.GetUptime().GetSeconds(),
		Sessions: live.GetSessions(), Markers: live.GetMarkers(),
		Chunks: live.GetChunks(), LogicalBytes: live.GetLogicalBytes(), StoredBytes: live.GetStoredBytes(),
	}
	if err == nil {
		s.Budgets, s.BudgetsUnknown = described(askBudgets(ctx, c))
	}
	return s, err
}

func readAtRest(ctx context.Context, dir home.Dir) (s Status, err error) {
	err = daemon.ReadAtRest(ctx, dir, func(kept store.Store) error {
		stats, err := kept.Stats(ctx, store.DefaultTenant)
		s = Status{
			Sessions: uint64(stats.Sessions), Markers: uint64(stats.References),
			Chunks: uint64(stats.Chunks), LogicalBytes: uint64(stats.LogicalBytes), StoredBytes: uint64(stats.StoredBytes),
		}
		current := config.Load(dir.Config()).For(store.DefaultTenant)
		book := budget.Book{Store: kept, Tenant: store.DefaultTenant, Config: current, Now: time.Now()}
		s.Budgets, s.BudgetsUnknown = described(book.Overview(ctx))
		return err
	})
	return s, err
}

// askBudgets finds none in the report of an older service.
func askBudgets(ctx context.Context, c *client.Client) ([]budget.Gauge, error) {
	response, err := c.Report(ctx, &ibidv1.GetReportRequest{Brief: true})
	if err != nil {
		return nil, err
	}
	var r report.Report
	if err := json.Unmarshal(response.GetJson(), &r); err != nil || r.Budgets == nil {
		return nil, err
	}
	return r.Budgets.Limits, nil
}

// described keeps a failure to read the budgets from hiding the rest of the status.
func described(gauges []budget.Gauge, err error) (_ []budget.Gauge, cause string) {
	if err != nil {
		return nil, err.Error()
	}
	return gauges, ""
}

// Print writes the status for a person.
func (s Status) Print(w io.Writer) error {
	service := "not running; it starts when needed"
	if s.Running {
		uptime := time.Duration(s.UptimeSeconds) * time.Second
		service = fmt.Sprintf("running for %v, pid %d, version %s", uptime, s.PID, s.Version)
	}
	if s.Paused {
		service += "; paused until ibid resume"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "service\t%s\n", terminal.Line(service))
	if s.Address == "" {
		fmt.Fprintf(table, "folder\t%s\n", terminal.Line(s.Home))
	} else {
		fmt.Fprintf(table, "address\t%s\n", terminal.Line(s.Address))
	}
	if len(s.Hosts) > 0 {
		fmt.Fprintf(table, "used by\t%s\n", strings.Join(s.Hosts, ", "))
	}
	fmt.Fprintf(table, "sessions\t%s\n", terminal.Number(s.Sessions))
	fmt.Fprintf(table, "markers\t%s\n", terminal.Number(s.Markers))
	fmt.Fprintf(table, "text\t%s bytes, kept as %s bytes in %s chunks\n",
		terminal.Number(s.LogicalBytes), terminal.Number(s.StoredBytes), terminal.Number(s.Chunks))
	for _, g := range s.Budgets {
		fmt.Fprintf(table, "budget\t%s\n", terminal.Line(fmt.Sprintf("%s: %s, %s", g.State, g.Name(), g.Amounts())))
	}
	if s.BudgetsUnknown != "" {
		fmt.Fprintf(table, "budget\tunknown: %s\n", terminal.Line(s.BudgetsUnknown))
	}
	for _, count := range s.Missed {
		fmt.Fprintf(table, "missed\t%s\n", terminal.Line(fmt.Sprintf("%s calls from %s (%s), last at %s",
			terminal.Number(count.Calls), count.Host, count.Cause, count.Last.Format(time.DateTime))))
	}
	return table.Flush()
}
