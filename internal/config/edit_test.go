package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestSettingOneKeyKeepsTheRest(t *testing.T) {
	const rule = "[[rule]]\ntool = 'a'\nprofile = 'lean'\n"
	for _, c := range []struct{ name, text, key, value, want string }{
		{"a new file", "", "lean.max_lines", "80", "[lean]\nmax_lines = 80\n"},
		{"a comment", "# mine\n  profile = 'lean'  # why\n", "profile", "exact", "# mine\n  profile = \"exact\"  # why\n"},
		{"a rule's key", rule, "profile", "observe", "profile = \"observe\"\n" + rule},
		{"a switch as a word", "profile = 'lean'\n\n" + rule, "Retire", "on", "profile = 'lean'\nretire = true\n\n" + rule},
		{
			"its section", "[lean]\nmax_tokens = 9 # a\n\n# b\n[input]\n", "lean.max_lines", "5",
			"[lean]\nmax_tokens = 9 # a\nmax_lines = 5\n\n# b\n[input]\n",
		},
		{"no last line end", "retire = true", "budget.day_cost", "12.5", "retire = true\n\n[budget]\nday_cost = 12.5\n"},
		{"CRLF", "[lean]\r\n", "lean.max_lines", "5", "[lean]\r\nmax_lines = 5\r\n"},
		{"dotted keys", "lean.max_tokens = 9\n" + rule, "lean.max_lines", "5", "lean.max_tokens = 9\nlean.max_lines = 5\n" + rule},
		{"a list of lines", "[command]\nrun = [\n'a',\n] # c\n", "command.run", `["b", "c d"]`, "[command]\nrun = ['b', 'c d'] # c\n"},
		{"a length of time", "", "command.timeout", "2s", "[command]\ntimeout = \"2s\"\n"},
		{"text stays text", "", "annotate.template", "a\"\n[redact]", "[annotate]\ntemplate = \"a\\\"\\n[redact]\"\n"},
		{"mends a value", "profile = 'tiddy'\nretire = 3\n", "profile", "tidy", "profile = \"tidy\"\nretire = 3\n"},
		{"mends a line", "profile = lean # why\r\n", "profile", "lean", "profile = \"lean\" # why\r\n"},
	} {
		if got, err := With(save(t, c.text), c.key, c.value); string(got) != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestASettingThatCannotBeMadeIsRefused(t *testing.T) {
	for _, c := range []struct{ text, key, value, want string }{
		{"", "lean.max_line", "5", `unknown key "lean.max_line"`},
		{"", "lean", "5", `unknown key "lean"`},
		{"", "", "5", `unknown key ""`},
		{"", "profile", "tiddy", "use one of observe"},
		{"", "lean.max_lines", "many", "a whole number"},
		{"", "holdout_percent", "95", "90"},
		{"", "redact.patterns", `["a("]`, "missing closing )"},
		{"", "annotate.template", "caf\xe9", "not UTF-8"},
		{"", "rule.tool", "bash", "[[rule]] is a table of its own"},
		{"lean = {max_lines = 5}", "lean.max_lines", "6", "written in braces"},
		{"# mine\rretire = true\r", "profile", "lean", "a lone CR"},
		{"retire = ", "profile", "lean", "mend the config first"},
	} {
		if _, err := With(save(t, c.text), c.key, c.value); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %s: got %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

// An edit of a sound file changes its key, and no other.
func FuzzEdit(f *testing.F) {
	f.Add(sample, "lean.max_lines", "7")
	f.Add("lean.max_tokens = 9\n[redact]\npatterns = [\n'a']", "annotate.template", "{tool} '\"")
	f.Add("[Command]\r\n'run' = ['a'] # b", "command.run", `["x"]`)
	f.Fuzz(func(t *testing.T, text, key, value string) {
		parts := strings.Split(strings.ToLower(key), ".")
		written, err := checkedValue(parts, value)
		if err != nil {
			return
		}
		edited, err := withSetting(text, parts, written)
		want := parse("", text)
		if err != nil || len(want.Problems) > 0 || toml.Unmarshal([]byte(text), new(any)) != nil {
			return
		}
		if err := assign(want, parts, valueOf(parts, value)); err != nil {
			t.Fatal(err)
		}
		got := parse("", edited)
		got.origins, want.origins = nil, nil
		if !reflect.DeepEqual(got.Settings(), want.Settings()) || len(got.Problems) > 0 {
			t.Errorf("%q gives other settings, or the problems %q", edited, got.Problems)
		}
	})
}
