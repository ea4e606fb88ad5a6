package bench

import (
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/replay/event"
)

func TestTheAuditCatchesAFaultInARewrittenResult(t *testing.T) {
	log := strings.Repeat("\x1b[32mok\x1b[0m\n", 30) +
		"key ghp_" + "Zk3vQ9mX2bLr7TnY5cWd8HsJ4fPa6GeU1oRi\n" + "built 12 targets\n"
	events := []event.Event{{
		Kind: event.Result, Session: "s", Context: "main", Tool: "Bash", Args: []byte(`{"command":"make"}`), Text: log,
	}}
	for stage, configure := range map[string]func(*config.Config){
		"tidy":     func(*config.Config) {},
		"redact":   func(c *config.Config) { c.Redact.Enabled = true },
		"annotate": func(c *config.Config) { c.Annotate.Template = "{tokens} tokens" },
	} {
		t.Run(stage, func(t *testing.T) {
			r := &run{inert: config.Default()}
			configure(r.inert)
			p, err := r.play(t.Context(), setup{profile: config.Tidy}, "", events)
			if err != nil {
				t.Fatal(err)
			}
			reply := &p.replies[0]
			if !slices.ContainsFunc(reply.Stages, func(s client.Stage) bool { return s.Name == stage }) {
				t.Fatalf("only %v acted", reply.Stages)
			}
			var sound, faulty outcome
			p.audit("a.jsonl", &sound)
			reply.Text = strings.Replace(reply.Text, "12 targets", "13 targets", 1)
			p.audit("a.jsonl", &faulty)
			if len(sound.Faults) != 0 || len(faulty.Faults) != 1 {
				t.Errorf("faults in the true reply: %v, and in the changed one: %v", sound.Faults, faulty.Faults)
			}
		})
	}
}
