//go:build fleet

package fleettest

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/transfer"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

type figures struct {
	Sessions  int64
	Results   int64
	TokensIn  int64 `json:"tokens_in"`
	TokensOut int64 `json:"tokens_out"`
}

func (s *service) report() (f figures) {
	Must(s.t, json.Unmarshal([]byte(s.ask("report", "--json")), &f))
	return f
}

func TestOperations(t *testing.T) {
	t.Parallel()
	cluster := StartCluster(t, "--cluster-node-timeout", "30000")
	url := func(prefix string) string { return cluster.URL() + "&" + patient + "&prefix=" + prefix }
	// leftOf returns a store's keys, less its totals.
	leftOf := func(t *testing.T, prefix string) (keys []string) {
		for _, n := range cluster.Primaries {
			keys = append(keys, keysOf(t, n, prefix+":{*")...)
		}
		return slices.DeleteFunc(keys, func(key string) bool { return strings.HasSuffix(key, ":totals") || strings.HasSuffix(key, ":days") })
	}

	t.Run("ReportAndForget", func(t *testing.T) {
		replicas := startReplicas(t, url("forget"))
		c, events := connect(t, replicas...), slices.Collect(generate(1, 6))
		gone, kept := newAgent(c, "gone"), newAgent(c, "kept")
		want := figures{Sessions: 2}
		for _, a := range []*agent{gone, kept} {
			Must(t, a.playAll(t.Context(), events))
			for _, reply := range a.replies {
				want.Results, want.TokensIn, want.TokensOut = want.Results+1, want.TokensIn+int64(reply.TokensIn), want.TokensOut+int64(reply.TokensOut)
			}
		}
		Must(t, c.Close())
		for _, s := range replicas {
			if got := s.report(); got != want {
				t.Errorf("the report has %+v, want %+v", got, want)
			}
		}

		replicas[0].ask("forget", "gone")
		c = connect(t, replicas...)
		wantUnknown(t, c, gone.references())
		wantExpansions(t, c, kept.references())
		// The other replicas have the forgotten session in their caches.
		Must(t, newAgent(connect(t, replicas[1]), "gone").playAll(t.Context(), events[5:]))
		replicas[2].ask("forget", "--all")
		if left := leftOf(t, "forget"); len(left) > 0 {
			t.Errorf("forgetting left %q", left)
		}
	})

	t.Run("ExportAndImportBothWays", func(t *testing.T) {
		events, file := slices.Collect(generate(2, 20)), filepath.Join(t.TempDir(), "export")
		var references []client.Reference
		a := newAgent(nil, "traveller")
		var from *service
		// Each move is in the middle of a context's history.
		for _, leg := range []struct {
			store    string
			from, to int
			digits   int
		}{{"", 0, 6, 12}, {url("moved"), 6, 14, 15}, {"", 14, 22, 12}} {
			m := newMachine(t, leg.store)
			var before figures
			if from != nil {
				before = from.report()
				from.run("export", "--output", file)
				for _, want := range []string{"imported: 1.", "Already there: 1."} {
					if out := m.run("import", file); !strings.Contains(out, want) {
						t.Fatalf("got %q, want %q", out, want)
					}
				}
			}
			s := m.serve()
			if got := s.report(); got != before {
				t.Errorf("the report has %+v, want %+v", got, before)
			}
			c := connect(t, s)
			a.player, a.replies = newAgent(c, a.session).player, nil
			if from != nil {
				repeat := events[leg.from-1]
				repeat.Tool, repeat.CallID = "cat", repeat.CallID+" again"
				Must(t, a.play(t.Context(), repeat))
			}
			Must(t, a.playAll(t.Context(), events[leg.from:leg.to]))
			if first := a.replies[0].References; from != nil && (len(first) == 0 || len(first[0].ID) != leg.digits) {
				t.Errorf("a repeat of the last result before a move has the references %.40v", first)
			}
			references = append(references, a.references()...)
			// Expanding comes last, since a context that does much of it is not folded.
			defer func(known []client.Reference) {
				s.Kill()
				wantExpansions(t, connect(t, m.serve()), known)
			}(references)
			Must(t, c.Close())
			if from != nil {
				if out := m.run("import", file); !strings.Contains(out, "moved on: 1.") {
					t.Errorf("got %q, want the session left alone", out)
				}
			}
			from = s
		}
	})

	t.Run("Retention", func(t *testing.T) {
		old, agents := memstore.New(), map[int]*agent{}
		for _, days := range []int{29, 31} {
			c := clientOf(t, server.New(old, server.Options{Now: func() time.Time { return time.Now().AddDate(0, 0, -days) }}).Conn())
			agents[days] = newAgent(c, strings.Repeat("d", days))
			Must(t, agents[days].playAll(t.Context(), slices.Collect(generate(3, 6))))
			Must(t, c.Close())
		}
		file, err := os.Create(filepath.Join(t.TempDir(), "export"))
		Must(t, err)
		_, err = transfer.Export(t.Context(), old, file, transfer.Selection{})
		Must(t, err)
		Must(t, file.Close())

		m := newMachine(t, url("old"))
		m.run("import", file.Name())
		if out := m.run("status", "--json"); !regexp.MustCompile(`(?s)"running": ?false.*"sessions": ?2,`).MatchString(out) {
			t.Errorf("with no service, the status is %s", out)
		}
		s := m.serve()
		// Those sessions are the local user's, so this client has no token.
		c, err := client.New(client.Options{Home: s.home, NoAutoStart: true, Timeout: Patience, ManualConfirm: true})
		Must(t, err)
		defer c.Close()
		Must(t, newAgent(c, "scratch").playAll(t.Context(), slices.Collect(generate(0, 1))))
		s.run("forget", "scratch")
		wantUnknown(t, c, agents[31].references())
		wantExpansions(t, c, agents[29].references())
		s.run("forget", agents[29].session)
		if left := leftOf(t, "old"); len(left) > 0 {
			t.Errorf("the expired session left %q", left)
		}
	})

	t.Run("ReadinessFollowsEveryPrimary", func(t *testing.T) {
		s := newMachine(t, url("ready")).serve()
		for _, n := range cluster.Primaries {
			n.Kill()
			s.awaitReadiness(http.StatusServiceUnavailable)
			n.Restart(t)
			s.awaitReadiness(http.StatusOK)
		}
	})

	t.Run("ReadinessFollowsTheEvictionPolicy", func(t *testing.T) {
		s, admin := newMachine(t, url("evict")).serve(), cluster.Primaries[1].Admin
		Must(t, admin.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
		s.awaitReadiness(http.StatusServiceUnavailable)
		a := newAgent(connect(t, s), "connected already")
		Must(t, a.playAll(t.Context(), slices.Collect(generate(4, 6))))
		if markers := len(a.references()); markers > 0 {
			t.Errorf("%d markers were handed out", markers)
		}
		if !strings.Contains(s.Log(), "maxmemory-policy allkeys-lru") {
			t.Errorf("the log does not give the cause:\n%s", s.Log())
		}
		Must(t, admin.ConfigSet(t.Context(), "maxmemory-policy", "noeviction").Err())
		s.awaitReadiness(http.StatusOK)

		replica := cluster.Replicas[2]
		Must(t, replica.Admin.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-random").Err())
		s.Await(t, func() error {
			if !strings.Contains(s.Log(), "maxmemory-policy allkeys-random") {
				return errors.New("there is no warning of the replica")
			}
			return nil
		})
		s.awaitReadiness(http.StatusOK)
		Must(t, replica.Admin.ConfigSet(t.Context(), "maxmemory-policy", "noeviction").Err())
	})

	// This comes last, since it leaves a primary dead.
	t.Run("AfterAFailover", func(t *testing.T) {
		for i, replica := range cluster.Replicas {
			cluster.Primaries[i].AwaitReplica(t)
			Must(t, replica.Admin.ConfigSet(t.Context(), "min-replicas-to-write", "0").Err())
		}
		running := newMachine(t, url("heir")).serve()
		c := connect(t, running)
		a := newAgent(c, "survivor")
		Must(t, a.playAll(t.Context(), slices.Collect(generate(4, 6))))
		Must(t, c.Close())
		before := running.report()

		cluster.FailOver(t, 0)
		m := newMachine(t, url("heir")+"&replicas=0")
		if out := m.run("status", "--json"); !regexp.MustCompile(`"sessions": ?0,`).MatchString(out) {
			t.Errorf("with no service, the status is %s", out)
		}
		file := filepath.Join(t.TempDir(), "export")
		m.run("export", "--output", file)
		if out := newMachine(t, "").run("import", file); !strings.Contains(out, "imported: 1.") {
			t.Errorf("got %q, want one session", out)
		}
		started := m.serve()
		for _, s := range []*service{running, started} {
			if got := s.report(); got != before {
				t.Errorf("the report has %+v, want %+v", got, before)
			}
			wantExpansions(t, connect(t, s), a.references())
			s.awaitReadiness(http.StatusOK)
		}
		started.ask("forget", "survivor")
		wantUnknown(t, connect(t, running), a.references())
	})
}
