//go:build fleet

package fleettest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
)

func TestInstancesShareABudget(t *testing.T) {
	t.Parallel()
	url := StartNode(t).URL()
	replicas := startReplicas(t, url)
	for _, s := range replicas {
		path := filepath.Join(s.home, "config.toml")
		text, err := os.ReadFile(path)
		Must(t, err)
		Must(t, os.WriteFile(path, append(text, "[budget]\nmonth_cost = 5\naction = 'refuse'\n"...), 0o600))
	}
	c := connect(t, replicas...)
	refusal := func() string {
		reply := c.Context("new", client.MainContext).TransformPrompt(t.Context(), client.Prompt{Text: "Go on."})
		Must(t, reply.Err)
		return reply.BlockReason
	}
	for i := range 6 {
		if reason := refusal(); reason != "" {
			t.Fatalf("after $%d: %s", i, reason)
		}
		dollar := client.Usage{Receipt: fmt.Sprint(i), Model: "claude-opus-4-5", Output: 40_000}
		// It is sent again, to the next instance.
		for range 2 {
			Must(t, c.Context(fmt.Sprint("s", i%2), client.MainContext).ReportUsage(t.Context(), dollar))
		}
	}
	replicas[0].ask("forget", "--all")
	const passed = "cost this month, $6.00 of $5.00"
	var log string
	for _, s := range replicas {
		if reason, status := refusal(), s.ask("status"); !strings.Contains(reason, passed) || !strings.Contains(status, passed) {
			t.Errorf("the refusal is %q, and the status:\n%s", reason, status)
		}
		log += s.Log()
	}
	if strings.Count(log, "budget warning") != 1 || strings.Count(log, "budget passed") != 1 {
		t.Errorf("the instances logged:\n%s", log)
	}
}
