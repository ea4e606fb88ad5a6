package bench

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ibid/ibid/bench/audit"
	"github.com/ibid/ibid/bench/recording"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/event"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

// noDeadline keeps a busy machine from changing the figures.
const noDeadline = 24 * time.Hour

// fileReplay is one file's run. Each has its own store: two files may be copies
// of one session, and the copy must not pass for repetition.
type fileReplay struct {
	path, format string
	report       *Report
	sessions     map[string]bool
	// shown has an entry for each context that has had an event.
	shown map[[2]string]*audit.Context
}

func replayFile(ctx context.Context, path string, report *Report) error {
	file, err := recording.Open(path)
	if err != nil {
		report.Skipped = append(report.Skipped, Problem{path, strings.TrimPrefix(err.Error(), path+": ")})
		return nil
	}
	defer file.Close()
	c, err := client.New(client.Options{
		Conn:    server.New(memstore.New(), server.Options{}).Conn(),
		Profile: report.Profile, Encoding: report.Encoding, Timeout: noDeadline, ManualConfirm: true,
	})
	if err != nil {
		return err
	}
	r := fileReplay{path: path, format: file.Format, report: report, sessions: map[string]bool{}, shown: map[[2]string]*audit.Context{}}
	player := replay.New(c, path)
	for e, err := range file.Events() {
		if err != nil {
			report.Skipped = append(report.Skipped, Problem{path, err.Error()})
			continue
		}
		shown := r.note(e)
		if err := player.Play(ctx, e, func(reply client.Reply) error { r.count(e, reply, shown); return ctx.Err() }); err != nil {
			return err
		}
	}
	report.Files, report.Incomplete = 1, min(int64(len(report.Skipped)), 1)
	return nil
}

// note follows what the event's context is shown, results aside.
func (r *fileReplay) note(e event.Event) *audit.Context {
	if !r.sessions[e.Session] {
		r.sessions[e.Session] = true
		r.report.count(r.format, "", Tally{Sessions: 1})
	}
	key := [2]string{e.Session, e.Context}
	if r.shown[key] == nil {
		r.report.Contexts++
	}
	if r.shown[key] == nil || e.Kind == event.Compaction {
		r.shown[key] = &audit.Context{}
	}
	r.shown[key].Show(string(e.Args))
	if e.Kind != event.Result {
		r.shown[key].Show(e.Text)
	}
	return r.shown[key]
}

func (r *fileReplay) count(e event.Event, reply client.Reply, shown *audit.Context) {
	if reply.Err != nil {
		r.report.Skipped = append(r.report.Skipped, Problem{r.path, fmt.Sprintf("result %q: %v", e.CallID, reply.Err)})
		return
	}
	if len(reply.Stages) > 0 && reply.Stages[0].Name != "dedup" {
		e.Text = reply.Unfolded()
	}
	if err := shown.Check(e.Text, reply); err != nil {
		r.report.Faults = append(r.report.Faults, Problem{r.path, fmt.Sprintf("result %q: %v", e.CallID, err)})
	}
	shown.Show(reply.Text)
	r.report.count(r.format, e.Tool, Tally{
		Results: 1, References: int64(len(reply.References)), TokensIn: int64(reply.TokensIn), TokensOut: int64(reply.TokensOut),
	})
}
