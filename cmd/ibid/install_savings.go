package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/bench"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

// sampleBytes is how much of each host's logs is replayed, so that the question comes in seconds.
const sampleBytes = 64 << 20

const savingsNote = `Each share is of the bill, in a replay of the host's latest sessions. For more: ibid bench --mine
Retiring hides old results from the model, and is off by default: ibid config set retire true
`

// showSavings lists the hosts, each with what ibid would have saved in it.
func showSavings(command *cobra.Command, found []setup.Found, profile string) error {
	// Naming a profile spares the replays of all the others.
	profile = cmp.Or(profile, string(config.Load(configFile()).Profile))
	table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "Found\tSessions\tWould save\tWith retiring\tThrough")
	for _, host := range found {
		sessions, saved, retiring := "none", "-", "-"
		options := bench.Options{ConfigFile: configFile(), Profile: profile}
		plain, err := replaySample(command, host, options)
		if err != nil {
			return err
		}
		if plain.Sessions > 0 {
			sessions, saved = terminal.Number(plain.Sessions), shareSaved(plain)
		}
		if plain.Sessions > 0 && !host.HidesRequests {
			options.Retire = true
			retired, err := replaySample(command, host, options)
			if err != nil {
				return err
			}
			retiring = shareSaved(retired)
		}
		through := "a plugin"
		if host.Plugin == nil {
			through = "ibid run -- " + host.Program()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", host.Title, sessions, saved, retiring, through)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(command.OutOrStdout(), "\n"+savingsNote+"\n")
	return err
}

func replaySample(command *cobra.Command, host setup.Found, options bench.Options) (figures report.Report, err error) {
	progress := progressBar{out: command.ErrOrStderr()}
	defer progress.remove()
	options.Progress = progress.show
	replayed, err := bench.Run(command.Context(), host.Latest(sampleBytes), options)
	if err != nil {
		return figures, err
	}
	// The bench gives costs only in its JSON.
	var document bytes.Buffer
	if err := replayed.WriteJSON(&document); err != nil {
		return figures, err
	}
	err = json.Unmarshal(document.Bytes(), &figures)
	return figures, err
}

func shareSaved(figures report.Report) string {
	return fmt.Sprintf("%.1f%%", 100*figures.Figures.Cost.Saved)
}
