// Package status describes the service and its store, whether or not it is running.
package status

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/text/terminal"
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
		stats, restErr := daemon.StatsAtRest(ctx, dir)
		if !errors.Is(restErr, daemon.ErrRunning) {
			return Status{
				Sessions: uint64(stats.Sessions), Markers: uint64(stats.References),
				Chunks: uint64(stats.Chunks), LogicalBytes: uint64(stats.LogicalBytes), StoredBytes: uint64(stats.StoredBytes),
			}, restErr
		}
		live, err = c.Status(ctx) // it was starting
	}
	return Status{
		Running: true, PID: live.GetPid(), Version: live.GetVersion(), UptimeSeconds: live.GetUptime().GetSeconds(),
		Sessions: live.GetSessions(), Markers: live.GetMarkers(),
		Chunks: live.GetChunks(), LogicalBytes: live.GetLogicalBytes(), StoredBytes: live.GetStoredBytes(),
	}, err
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
	for _, count := range s.Missed {
		fmt.Fprintf(table, "missed\t%s\n", terminal.Line(fmt.Sprintf("%s calls from %s (%s), last at %s",
			terminal.Number(count.Calls), count.Host, count.Cause, count.Last.Format(time.DateTime))))
	}
	return table.Flush()
}
