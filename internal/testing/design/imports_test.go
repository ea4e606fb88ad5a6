package design_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ibid/ibid/"

// paths is a list of packages, separated by spaces. As for the go command, "..." includes those below.
type paths string

func (p paths) has(pkg string) bool {
	return slices.ContainsFunc(strings.Fields(string(p)), func(path string) bool {
		folder, below := strings.CutSuffix(path, "/...")
		return path == "..." || pkg == folder || below && strings.HasPrefix(pkg, folder+"/")
	})
}

const (
	pureStages paths = `internal/pipeline/stage/annotate internal/pipeline/stage/lean internal/pipeline/stage/redact
		internal/pipeline/stage/tidy internal/pipeline/toolcall`
	backends paths = "store/boltstore store/memstore store/valkeystore"
	callers  paths = "bench/... client/... cmd/... internal/cli/... internal/local/daemon"
)

// A rule limits what some packages link of this module, directly or not: either to
// what only lists, or to anything but what never lists.
var rules = []struct {
	why         string
	of, except  paths
	only, never paths
}{
	{why: "text helpers know nothing above them", of: "internal/text/...", only: "api/... internal/text/..."},
	{why: "dedup is a function of text", of: "dedup/...", only: "dedup/... internal/text/..."},
	{why: "wire formats only read and splice", of: "internal/llm/...", only: "api/... internal/llm/... internal/text/..."},
	{why: "the counter stands alone", of: "tokens/...", only: "tokens/..."},
	{
		why:  "stores know nothing of the rest",
		of:   "store/...",
		only: "store/... internal/text/... internal/testing/collision",
	},
	{why: "stages are functions of text", of: pureStages, only: pureStages + " dedup/... internal/text/..."},
	{
		why:   "no stage knows the transaction",
		of:    "internal/pipeline/stage/...",
		never: "internal/pipeline internal/pipeline/ledger internal/pipeline/stored store/...",
	},
	{
		why: "the client links none of the service",
		of:  "client",
		only: `api/... internal/text/... internal/llm/... internal/local/sent
			internal/local/home internal/local/launch internal/local/missed internal/local/version`,
	},
	{
		why:   "plugins only translate",
		of:    "client/...",
		never: "bench/... server/... store/... tokens/... internal/pipeline/... internal/report/... internal/local/daemon",
	},
	{why: "the pipeline does not report", of: "internal/pipeline/...", never: "internal/report/..."},
	{
		why:   "the core knows no caller, and only the store's contract",
		of:    "internal/pipeline/... internal/report/... internal/config/...",
		never: callers + " server/... " + backends,
	},
	{why: "the server knows no caller, and is handed its store", of: "server/...", never: callers + " " + backends},
	{
		why:    "only tests use the tests' helpers",
		of:     "...",
		except: "internal/testing/... store/storetest bench/speed",
		never:  "internal/testing/...",
	},
}

func TestImportsRunOneWay(t *testing.T) {
	linked := linkedByPackage(t)
	for _, rule := range rules {
		checked := 0
		for pkg, deps := range linked {
			if !rule.of.has(pkg) || rule.except.has(pkg) {
				continue
			}
			checked++
			for _, dep := range deps {
				if rule.never.has(dep) || rule.only != "" && !rule.only.has(dep) {
					t.Errorf("%s links %s, but %s", pkg, dep, rule.why)
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package is under the rule that %s", rule.why)
		}
	}
}

// linkedByPackage returns what each package links of this module, leaving out its tests.
func linkedByPackage(t *testing.T) map[string][]string {
	t.Helper()
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	linked := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		var ours []string
		for path := range strings.FieldsSeq(line) {
			if pkg, isOurs := strings.CutPrefix(path, module); isOurs {
				ours = append(ours, pkg)
			}
		}
		linked[ours[0]] = ours[1:]
	}
	return linked
}
