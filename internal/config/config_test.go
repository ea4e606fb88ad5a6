package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/ibid/ibid/internal/local/home"
)

func save(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func setting(c *Config, key string) Setting {
	for _, s := range c.Settings() {
		if s.Key == key {
			return s
		}
	}
	return Setting{}
}

const sample = "# mine\nprofile = \"lean\" # short\n\n[lean]\nmax_lines = 50\n\n[prices]\ninput = 1\ncache_read = 0.25\n"

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(sample)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), wide} {
		path := save(t, text)
		c := Load(path)
		if len(c.Problems) > 0 || c.Profile != Lean || c.Lean.SnapshotLines != 120 || c.Prices.Input != 1 || c.Prices.CacheRead != 0.25 {
			t.Errorf("%q: %+v", text, c)
		}
		if got, want := setting(c, "lean.max_lines"), (Setting{"lean.max_lines", "50", path + ", line 5"}); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAFaultIsNamedWithItsLineAndTheRestApplies(t *testing.T) {
	for bad, want := range map[string]string{
		"profle = 'lean'":                         `line 2: unknown key "profle"`,
		"horizon_tokens = -1":                     "line 2: ",
		"horizon_tokens = 'many'":                 "line 2: the value has the wrong type",
		"[input]\nmarkers = block":                "text needs quotes",
		"[input]\nmarkers = 3":                    "line 3: ",
		"[budget]\nday_warn_percent = 300":        "line 3: 300 is not between 0 and 255",
		"just words":                              "line 2: ",
		"encoding = 'o200k_base'":                 "line 2: ",
		"[command]\ntimeout = 5":                  `line 3: "5" is not a length of time`,
		"[command]\nevents = [\n'call',\n'x',\n]": `line 3: unknown event "x"`,
		"[command]\nrun = ['a',\n'b'":             "line ",
		"[comand]\nhorizon_tokens = 5":            `line 2: unknown key "comand"`,
		"[command\nhorizon_tokens = 5":            "line 2: ",
		"[prices]\ninput = -1":                    `line 3: "-1" is not a price`,
		"[annotate]\ntemplate = '{tokns}'":        "line 3: unknown field {tokns}",
		"[redact]\npatterns = ['ok', 'a(']":       "line 3: pattern 2 is taken as plain text",
	} {
		c := Load(save(t, "encoding = 'cl100k_base'\n"+bad+"\n[lean]\nmax_lines = 7\n"))
		if len(c.Problems) == 0 || !strings.Contains(c.Problems[0], want) {
			t.Errorf("%q: problems %q, want %q", bad, c.Problems, want)
		}
		if c.Encoding != "cl100k_base" || c.Lean.MaxLines != 7 || c.Profile != DefaultProfile || len(c.Rules) > 0 || c.Redact.Enabled {
			t.Errorf("%q: %+v", bad, c)
		}
	}
}

func TestASlipNeverSwitchesRedactionOff(t *testing.T) {
	for _, text := range []string{
		"[redact]\nenabled = yes", "[redact]\nenable = true", "[redaction]\nenabled = true", "[redact\nenabled = true",
		"redact = true", "redaction = true", "enabled = true", "[lean]\nenabled = true", "redact.enabled: true",
		"[redact]\nenabled = false\nenabled = true", "[[redact]]\nenabled = true", "[secrets]\nhide = true",
		"[[rule]]\ntool = 'a'\nredact.enabled = true", "redact = {enable = true}", "[redact]\nenabled = 'true'",
		"[redcat]\nenabled = true", "[redact]\nenabled = true\npatterns = 'x'",
	} {
		if c := Load(save(t, text)); !c.Redact.Enabled || len(c.Problems) == 0 {
			t.Errorf("%q: %+v", text, c)
		}
	}
}

func TestTheEnvironmentOverridesTheFile(t *testing.T) {
	t.Setenv("IBID_PROFILE", "exact")
	t.Setenv("IBID_LEAN_MAX_LINES", "lots")
	t.Setenv("IBID_COMMAND_RUN", `["a", "b"]`)
	t.Setenv("IBID_SERVE_METRICS_TOKEN_SHA256", string(DigestOf("x")))
	t.Setenv("IBID_COMMAND_TIMEOUT", "3s")
	c := Load(save(t, sample+"[[rule]]\ntool = '*'\nprofile = 'lean'"))
	if setting(c, "profile").From != "IBID_PROFILE" || c.PolicyFor("x", "").Profile != Exact || c.Lean.MaxLines != 50 || c.Serve.MetricsToken == "" ||
		!reflect.DeepEqual(c.Command.Run, []string{"a", "b"}) || c.Command.Timeout.Duration != 3*time.Second {
		t.Errorf("%+v", c)
	}
	if len(c.Problems) != 1 || !strings.HasPrefix(c.Problems[0], "IBID_LEAN_MAX_LINES: ") {
		t.Errorf("problems: %q", c.Problems)
	}
}

func TestAWatcherSeesAChangeAndAPauseAtOnce(t *testing.T) {
	path := save(t, "profile = 'lean'")
	state := home.Dir(t.TempDir())
	w := Watch(path, state)
	before := w.Current()
	if os.WriteFile(path, []byte("profile = 'exact'"), 0o600) != nil || os.WriteFile(state.Paused(), nil, 0o600) != nil {
		t.Fatal("cannot write")
	}
	if after := w.Current(); before.Profile != Lean || before.Paused || after.Profile != Exact || !after.Paused {
		t.Errorf("before %+v, after %+v", before, after)
	}
}

func TestAFileThatCannotBeReadLeavesRedactionOn(t *testing.T) {
	text := "[redact]\nenabled = true\npatterns = ['x+']\n"
	path, state := save(t, text), home.Dir(t.TempDir())
	w := Watch(path, state)
	w.Current()
	if err := os.WriteFile(path, []byte(text+strings.Repeat("#", maxFileBytes)), 0o600); err != nil {
		t.Fatal(err)
	}
	if running, restarted := w.Current().Redact, Watch(path, state).Current().Redact; !running.Enabled || len(running.Patterns) != 1 || !restarted.Enabled {
		t.Errorf("running %+v, restarted %+v", running, restarted)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("[[rule]]\ntool = '''a\n[b'''\n[command]\nrun = [\n1,\n]\nredact.patterns = ['(']")
	f.Fuzz(func(t *testing.T, text string) {
		c := parse("f", text)
		if len(c.Settings()) != len(Default().Settings()) || new(Profile).UnmarshalText([]byte(c.Profile)) != nil {
			t.Fatalf("%+v", c)
		}
		c.Redactor(true).Text("some text")
		c.PolicyFor("tool", "a/b.go")
	})
}
