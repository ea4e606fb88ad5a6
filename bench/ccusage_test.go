package bench_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/internal/text/textfile/unpack"
)

// bill has the input, cache read, cache write and output tokens, and the cost.
type bill [5]float64

func (b bill) agrees(other bill) bool {
	for i := range b {
		if math.Abs(b[i]-other[i]) > 0.01*other[i] {
			return false
		}
	}
	return true
}

// TestCorpusIsBilledAsByCcusage runs both programs on each of Claude Code's transcripts.
//
// ccusage misses the calls of sub-agents that are only inside progress rows. So it also gets
// each transcript with those calls as rows of their own, and prices the difference itself.
func TestCorpusIsBilledAsByCcusage(t *testing.T) {
	corpus := os.Getenv("IBID_CORPUS")
	if corpus == "" || os.Getenv("IBID_CCUSAGE") == "" {
		t.Skip("scripts/test-corpus sets IBID_CORPUS and IBID_CCUSAGE")
	}
	originals, err := recording.Find([]string{filepath.Join(corpus, "native", "claude-code")})
	if err != nil || len(originals) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	asRecorded, spelledOut := t.TempDir(), t.TempDir()
	copies, relays := map[string]string{}, map[string]int{}
	for i, path := range originals {
		name, transcript := fmt.Sprint("file", i), unpacked(t, path)
		relayed := relayedRows(transcript)
		copies[name], relays[name] = save(t, asRecorded, name, transcript), len(relayed)
		save(t, spelledOut, name, bytes.Join(append([][]byte{transcript}, relayed...), []byte("\n")))
	}
	plain, whole := ccusage(t, asRecorded), ccusage(t, spelledOut)

	var ourCost, theirCost float64
	explained := 0
	for i, path := range originals {
		name := fmt.Sprint("file", i)
		ours := billedByIbid(t, copies[name])
		if ours == (bill{}) || !ours.agrees(whole[name]) {
			t.Errorf("%s: ibid has %v, and ccusage %v", path, ours, whole[name])
		} else if !ours.agrees(plain[name]) {
			explained++
			t.Logf("%s: ccusage misses $%.2f in %d progress rows", filepath.Base(path), whole[name][4]-plain[name][4], relays[name])
		}
		ourCost += ours[4]
		theirCost += plain[name][4]
	}
	t.Logf("%d files, %d of which differ by progress rows: ibid $%.2f, ccusage $%.2f", len(originals), explained, ourCost, theirCost)
}

func unpacked(t *testing.T, path string) []byte {
	t.Helper()
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := unpack.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// save gives a transcript a project to itself, in a folder that stands for ~/.claude.
func save(t *testing.T, config, name string, transcript []byte) string {
	t.Helper()
	path := filepath.Join(config, "projects", name, name+".jsonl")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, transcript, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// relayedRows returns the sub-agents' replies that are inside progress rows.
func relayedRows(transcript []byte) (rows [][]byte) {
	for line := range bytes.Lines(transcript) {
		var row struct {
			Type string
			Data struct{ Message json.RawMessage }
		}
		var inner struct{ Type string }
		if json.Unmarshal(line, &row) != nil || row.Type != "progress" || json.Unmarshal(row.Data.Message, &inner) != nil {
			continue
		}
		if inner.Type == "assistant" {
			rows = append(rows, row.Data.Message)
		}
	}
	return rows
}

// runFor runs a program with only this environment, and decodes what it prints.
func runFor(t *testing.T, output any, env []string, program string, args ...string) {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = t.TempDir()
	command.Env, command.Stderr = append(env, "HOME="+command.Dir), &stderr
	data, err := command.Output()
	if err == nil {
		err = json.Unmarshal(data, output)
	}
	if err != nil {
		t.Fatalf("%s: %v: %s", command, err, &stderr)
	}
}

// ccusage returns the bill of each project under config. It runs with no network, on its built-in prices.
func ccusage(t *testing.T, config string) map[string]bill {
	t.Helper()
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"--net", node, os.Getenv("IBID_CCUSAGE"), "claude", "session", "--json", "--offline", "--mode", "calculate"}
	if os.Getuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	var report struct {
		Sessions []struct {
			ProjectPath                                                                string
			InputTokens, CacheReadTokens, CacheCreationTokens, OutputTokens, TotalCost float64
		}
	}
	runFor(t, &report, []string{"CLAUDE_CONFIG_DIR=" + config}, "unshare", args...)
	bills := map[string]bill{}
	for _, s := range report.Sessions {
		sum := bills[s.ProjectPath]
		for i, figure := range (bill{s.InputTokens, s.CacheReadTokens, s.CacheCreationTokens, s.OutputTokens, s.TotalCost}) {
			sum[i] += figure
		}
		bills[s.ProjectPath] = sum
	}
	return bills
}

func billedByIbid(t *testing.T, path string) bill {
	t.Helper()
	var report struct{ Billed map[string]float64 }
	runFor(t, &report, []string{"IBID_HOME=" + t.TempDir()}, testbinary.Path(t), "bench", "--json", "--profile", "exact", path)
	b := report.Billed
	return bill{b["input_tokens"], b["cache_read_tokens"], b["cache_write_tokens"], b["output_tokens"], b["cost"]}
}
