//go:build hosts

package readmetest

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// newcomer has two hosts, and nothing of ibid's.
type newcomer struct {
	*testing.T
	*hosttest.World
}

func newNewcomer(t *testing.T) newcomer {
	n := newcomer{t, hosttest.NewWorld(t)}
	path := []string{
		filepath.Join(n.UserHome, ".local", "bin"), filepath.Join(n.UserHome, "go", "bin"),
		hosttest.Cache(t, "pi", "node_modules", ".bin"), hosttest.Cache(t, "codex", "node_modules", ".bin"), os.Getenv("PATH"),
	}
	n.Env = []string{
		"PATH=" + strings.Join(path, ":"), "IBID_HOME=", "ANTHROPIC_API_KEY=dummy", "CODEX_API_KEY=dummy",
		"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0",
	}
	n.write(".pi/agent/models.json", fmt.Sprintf(`{"providers": {"anthropic": {"baseUrl": %q}}}`, n.ModelURL))
	n.write(".codex/config.toml", fmt.Sprintf("openai_base_url = %q\n", n.ModelURL+"/v1")+
		"check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\n")
	t.Cleanup(func() { _ = n.shell("ibid stop").Run() })
	return n
}

func (n newcomer) write(name, text string) {
	path := filepath.Join(n.UserHome, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		n.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		n.Fatal(err)
	}
}

// readme returns the README's first command that begins with these words.
func (n newcomer) readme(start string) string {
	page, _ := os.ReadFile(filepath.Join(os.Getenv("IBID_RELEASE"), "repo", "README.md"))
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(start) + `[^#\n]*`).Find(page)
	if found == nil {
		n.Fatalf("the README has no command %q", start)
	}
	return strings.TrimSpace(string(found))
}

func (n newcomer) shell(line string) *exec.Cmd { return n.Command("/bin/sh", "-c", line) }

// run wants a command to succeed, and to print each of these.
func (n newcomer) run(line string, wanted ...string) string {
	n.Helper()
	out, err := n.shell(line).CombinedOutput()
	return n.judge(line, string(out), err, wanted)
}

// agreeTo runs a command on a terminal, and answers its one question.
func (n newcomer) agreeTo(line string, wanted ...string) {
	n.Helper()
	command := n.shell(line)
	screen, err := pty.Start(command)
	if err != nil {
		n.Fatal(err)
	}
	defer screen.Close()
	_, _ = io.WriteString(screen, "y\n")
	out, _ := io.ReadAll(screen) // Linux ends a terminal with an error
	n.judge(line, string(out), command.Wait(), wanted)
}

func (n newcomer) judge(line, out string, err error, wanted []string) string {
	n.Helper()
	if err != nil || slices.ContainsFunc(wanted, func(part string) bool { return !strings.Contains(out, part) }) {
		n.Fatalf("%s: %v; wanted %q in:\n%s", line, err, wanted, out)
	}
	return out
}

// readsTwice has a host print one text twice, and wants the model to get a marker the second time.
func (n newcomer) readsTwice(line string, cat func(file string) *hosttest.Call) {
	n.Helper()
	var text strings.Builder
	for i := range 60 {
		fmt.Fprintf(&text, "shelf %d holds %d crates of part %x for the northern depot\n", i, i*37%101, uint32(i)*2654435761)
	}
	n.write("workspace/a.txt", text.String())
	n.write("workspace/b.txt", text.String())
	second := cat("b.txt")
	script := n.Model.Script(hosttest.Do(cat("a.txt")), hosttest.Do(second))
	n.run(line + " '" + script.Prompt + "' </dev/null")
	if got, _ := n.Model.Result(second); !strings.Contains(got.Text, "[ibid ") {
		n.Fatalf("%s: the model got %.300q", line, got.Text)
	}
}

func TestFromAnArchive(t *testing.T) {
	n := newNewcomer(t)
	n.run("cp " + filepath.Join(os.Getenv("IBID_RELEASE"), "repo", "dist", "*.tar.gz") + " .")
	n.run(n.readme("mkdir -p ~/.local/bin"))
	n.useAndRemove(".local/bin/ibid")
}

func TestFromAGitURL(t *testing.T) {
	n := newNewcomer(t)
	// These lead the module's address to the local repository, and Go to its caches.
	command := n.shell(n.readme("go install"))
	command.Env = append(command.Env, strings.Fields(os.Getenv("IBID_GO_VARIABLES"))...)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	n.useAndRemove("go/bin/ibid")
}

func (n newcomer) useAndRemove(program string) {
	n.run("command -v ibid; ibid --version", filepath.Join(n.UserHome, program), "ibid version "+os.Getenv("IBID_VERSION"))
	n.agreeTo(n.readme("ibid install"), "Set up pi?", "wrote the plugin", "ibid run -- codex")
	n.run(n.readme("ibid doctor"), "the plugin folds a repeat")
	n.readsTwice("pi --model anthropic/claude-opus-5-5 --print", func(file string) *hosttest.Call {
		return &hosttest.Call{Tool: "bash", Args: map[string]any{"command": "cat " + file}}
	})
	n.readsTwice(n.readme("ibid run -- codex")+" exec --skip-git-repo-check -s danger-full-access -m gpt-5.5", func(file string) *hosttest.Call {
		return &hosttest.Call{Tool: "exec_command", Args: map[string]any{"cmd": "cat " + file, "login": false}}
	})

	n.run(n.readme("ibid report"), "2 sessions")
	var report struct {
		Sessions int
		NetSaved int `json:"net_tokens_saved"`
	}
	if err := json.Unmarshal([]byte(n.run("ibid report --json")), &report); err != nil || report.Sessions != 2 || report.NetSaved <= 0 {
		n.Errorf("the report has %+v, %v", report, err)
	}
	n.run(n.readme("ibid bench --mine"), "2 sessions")
	n.run(n.readme("ibid config set budget"))
	n.run("ibid budget", "$20.00")

	n.agreeTo(n.readme("ibid uninstall"), "Only the program is left")
	_ = fs.WalkDir(os.DirFS(n.UserHome), ".", func(name string, _ fs.DirEntry, _ error) error {
		// pi caches what it compiles among the temporary files.
		isOthers := strings.HasPrefix(name, "tmp/jiti/") || strings.HasSuffix(name, ".tar.gz")
		if strings.Contains(name, "ibid") && name != program && !isOthers {
			n.Errorf("%s is left", name)
		}
		return nil
	})
}
