//go:build fleet

package fleettest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/testing/testrequest"
)

const deploy = "../../../deploy/"

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	return string(text)
}

type query struct{ Expr string }

func dashboardQueries(t *testing.T) (queries []query) {
	var dashboard struct{ Panels []struct{ Targets []query } }
	Must(t, json.Unmarshal([]byte(readFile(t, deploy+"dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	return queries
}

func TestDeployRulesAndQueriesPassPromtool(t *testing.T) {
	t.Parallel()
	rules := "groups:\n- name: dashboard\n  rules:\n"
	variables := strings.NewReplacer("$__rate_interval", "5m", "$__range", "1d", "$tenant", ".*")
	for i, q := range dashboardQueries(t) {
		rules += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", i, variables.Replace(q.Expr))
	}
	path := filepath.Join(t.TempDir(), "dashboard.yml")
	Must(t, os.WriteFile(path, []byte(rules), 0o600))
	output(t, exec.Command("promtool", "check", "rules", deploy+"alerts.yml", path))
	output(t, exec.Command("promtool", "test", "rules", deploy+"alerts_test.yml"))
}

func TestDeployNamesOnlyMetricsThatAServiceHas(t *testing.T) {
	t.Parallel()
	m := newMachine(t, StartNode(t).URL())
	m.configure("retire = true\n")
	s := m.serve()
	c := connect(t, s)
	a := newAgent(c, "s")
	Must(t, a.playAll(t.Context(), slices.Collect(generate(1, 6))))
	wantExpansions(t, c, a.references())
	for _, body := range testrequest.Conversation(testrequest.File("alpha")) {
		_, err := testrequest.Send(t.Context(), ibidv1.NewConversationServiceClient(balance(t, s)), "whole", body)
		Must(t, err)
	}
	_, metrics := s.get("/metrics")

	var alerts struct{ Groups []struct{ Rules []query } }
	Must(t, yaml.Unmarshal([]byte(readFile(t, deploy+"alerts.yml")), &alerts))
	names, labels := regexp.MustCompile(`ibid_\w+`), regexp.MustCompile(`(\w+)=~?"|by \(([^)]*)\)`)
	for _, q := range slices.Concat(alerts.Groups[0].Rules, dashboardQueries(t)) {
		// Prometheus itself adds this one.
		series := `up{job="ibid"}`
		for _, name := range names.FindAllString(q.Expr, -1) {
			found := regexp.MustCompile(`(?m)^` + name + `[{ ].*`).FindString(metrics)
			if found == "" {
				t.Errorf("the service has no %s", name)
			}
			series += found
		}
		for _, match := range labels.FindAllStringSubmatch(q.Expr, -1) {
			for label := range strings.SplitSeq(match[1]+match[2], ", ") {
				if !strings.Contains(series, label+`="`) {
					t.Errorf("%s: there is no label %s in %s", q.Expr, label, series)
				}
			}
		}
	}
	// The variables and the manual name some too.
	for _, name := range names.FindAllString(readFile(t, deploy+"dashboard.json")+readFile(t, "../../../docs/fleet-operations.md"), -1) {
		if !strings.Contains(metrics, "\n"+name) {
			t.Errorf("the service has no %s", name)
		}
	}
}
