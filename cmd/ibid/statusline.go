package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/report"
)

const (
	// statusLinePatience is short, since the host's own figures are better than a late line.
	statusLinePatience = time.Second
	maxStatusLineInput = 1 << 20
)

// statusLineInput is what is used of the JSON that Claude Code gives a status line's command.
type statusLineInput struct {
	Session string `json:"session_id"`
	Cost    struct {
		Dollars float64 `json:"total_cost_usd"`
	} `json:"cost"`
	Window struct {
		Size int64 `json:"context_window_size"`
		// Usage is the last request's. total_input_tokens is the whole session's in some versions.
		Usage struct {
			Input      int64 `json:"input_tokens"`
			CacheWrite int64 `json:"cache_creation_input_tokens"`
			CacheRead  int64 `json:"cache_read_input_tokens"`
		} `json:"current_usage"`
	} `json:"context_window"`
}

func newStatusLine() *cobra.Command {
	var installedHome string
	command := &cobra.Command{
		Use:   "statusline",
		Short: "Write Claude Code's status line",
		Long: `Reads the JSON that Claude Code gives a status line's command, and writes one line with the
session's fill, cost and saving, and any budget that needs attention. It starts no service.
Whatever goes wrong, it writes what it knows and the exit status is 0.

"ibid install claude-code --statusline" sets this up. A script of your own can pipe its input here.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(command *cobra.Command, _ []string) {
			var input statusLineInput
			// A field of another type is passed over, and the rest is still read.
			_ = json.NewDecoder(io.LimitReader(command.InOrStdin(), maxStatusLineInput)).Decode(&input)
			usage := input.Window.Usage
			r := reportForStatusLine(command.Context(), installedHome, input.Session)
			fmt.Fprintln(command.OutOrStdout(), r.SessionLine(report.HostFigures{
				Fill: usage.Input + usage.CacheWrite + usage.CacheRead, Window: input.Window.Size, Dollars: input.Cost.Dollars,
			}))
		},
	}
	command.Flags().StringVar(&installedHome, "home", "", homeUsage)
	return command
}

// reportForStatusLine asks the plugin's service. The report is empty if that does not answer.
func reportForStatusLine(ctx context.Context, installedHome, session string) *report.Report {
	r := &report.Report{}
	if session == "" {
		return r
	}
	if dir, err := home.Find(""); installedHome == "" && err == nil {
		// The plugin's settings name a shared service only to a caller that knows its home.
		installedHome = string(dir)
	}
	options := setup.Describe(claudecode.Host).ClientOptions(installedHome)
	options.NoAutoStart, options.Timeout = true, statusLinePatience
	c, err := client.New(options)
	if err != nil {
		return r
	}
	defer c.Close()
	response, err := c.Report(ctx, &ibidv1.GetReportRequest{Session: session, Brief: true})
	if err != nil || json.Unmarshal(response.GetJson(), r) != nil {
		return &report.Report{}
	}
	return r
}
