package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestAFaultyRuleShortensNothing(t *testing.T) {
	for _, fault := range []string{"pth = 'logs/**'", "path = logs/**", "path = '['", "path = ['logs/**']", "[rule.path]"} {
		c := Load(save(t, "[[rule]]\ntool = 'read'\nprofile = 'lean'\nmax_lines = 5\n"+fault))
		if got, want := c.PolicyFor("read", "src/main.go"), Default().PolicyFor("", ""); got != want {
			t.Errorf("%s: got %+v, want %+v", fault, got, want)
		}
		if len(c.Problems) != 1 || !strings.Contains(c.Problems[0], "line 5: ") {
			t.Errorf("%s: problems %q", fault, c.Problems)
		}
	}
}

func TestAFaultyRuleStillProtectsWhatItMayMatch(t *testing.T) {
	for rule, othersToo := range map[string]bool{
		"[[rule]]\npath = 'specs/**'\nexmpt = true":                             false,
		"[[rule]]\npath = 'specs/**'\nexempt = yes":                             false,
		"[[rule]]\npath = 'specs/**'\nprofile = 'exakt'":                        false,
		"[[rule]]\npath = 'specs/**'\nprofile = 'lean'\nmax_line = 9000":        false,
		"[[rules]]\npath = 'specs/**'\nexempt = true":                           false,
		"[[rule]\npath = 'specs/**'\nexempt = true":                             false,
		"rule = [{path = 'specs/**', exmpt = true}]":                            false,
		"[[rule]]\npth = 'specs/**'\nexempt = true":                             true,
		"[[rule]]\npath = 'a'\nmax_lines = 5\npath = 'specs/**'\nexempt = true": true,
	} {
		c := Load(save(t, "profile = 'lean'\n"+rule))
		if !c.PolicyFor("read", "specs/a.md").Exempt || c.PolicyFor("bash", "").Exempt != othersToo {
			t.Errorf("%q: rules %+v", rule, c.Rules)
		}
		if len(c.Problems) == 0 || c.Redact.Enabled {
			t.Errorf("%q: %+v", rule, c)
		}
	}
}

func TestAFaultyTenantIsRefusedAndTheOthersServed(t *testing.T) {
	entry := func(name string) string {
		return "[[tenant]]\nname = '" + name + "'\ntoken_sha256 = '" + string(DigestOf(name)) + "'\n"
	}
	for _, fault := range []string{
		"max_megabyte = 5", "max_megabytes = '5'", "max_megabytes = 5MB", "calls_per_second = -1",
		"max_megabytes = 0\nmax_megabytes = 5", "[tenant.limits]\nmax_megabytes = 5", "max_megabytes 5",
	} {
		c := Load(save(t, entry("a")+fault+"\n"+entry("b")+"max_megabytes = 7"))
		_, served := c.TenantWith("a")
		other, _ := c.TenantWith("b")
		if served || other.MaxMegabytes != 7 || len(c.Problems) != 1 {
			t.Errorf("%q: tenants %+v, problems %q", fault, c.Tenants, c.Problems)
		}
	}
}

func TestAMistypedProfileChangesNoMoreThanWasMeant(t *testing.T) {
	for text, want := range map[string]Profile{
		"profile = 'observ'":                    Observe,
		"profile = observe":                     Observe,
		"profile: observe":                      Observe,
		"profle = 'exact'":                      Exact,
		"profle = 'lean'":                       Tidy,
		"[lean]\nprofile = 'observe'":           Observe,
		"profile = 'lean'\nprofile = 'observe'": Observe,
	} {
		if c := Load(save(t, text)); c.Profile != want || len(c.Problems) != 1 {
			t.Errorf("%q: got %s, want %s; problems %q", text, c.Profile, want, c.Problems)
		}
	}
}

func TestAMistypedVariableFailsSafe(t *testing.T) {
	t.Setenv("IBID_PROFILE", "observ")
	for word, want := range map[string]bool{"ture": true, "1": true, "off": false} {
		t.Setenv("IBID_REDACT_ENABLED", word)
		if c := Load(""); c.Profile != Observe || c.Redact.Enabled != want {
			t.Errorf("%s: %+v", word, c)
		}
	}
}

func TestWhatIsListedReadsBackTheSame(t *testing.T) {
	first := Load(save(t, "Profile = 'lean'\nredact = {enabled = true, patterns = [\n'''a\n[b]''', # two\n'c']}\n"+
		"[[rule]]\ntool = 'a'\nmax_lines = 0\n[[rule]]\npath = 'b'\nexempt = false\n"+
		"[[tenant]]\nname = 'a'\ntoken_sha256 = '"+string(DigestOf("a"))+"'"))
	var listed strings.Builder
	for _, s := range first.Settings() {
		listed.WriteString(s.Key + " = " + s.Value + "\n")
	}
	second := Load(save(t, listed.String()))
	if len(first.Rules) != 2 || len(first.Tenants) != 1 || len(first.Redact.Patterns) != 2 || first.Profile != Lean {
		t.Fatalf("%+v", first)
	}
	first.origins, second.origins = nil, nil
	if len(second.Problems) > 0 || !reflect.DeepEqual(first.Settings(), second.Settings()) {
		t.Errorf("first %+v, second %+v", first, second)
	}
}
