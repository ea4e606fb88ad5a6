package config

import (
	"fmt"
	"strings"
	"testing"
)

func tenantEntry(name, token string) string {
	return fmt.Sprintf("\n[[tenant]]\nname = %q\ntoken_sha256 = %q\n", name, DigestOf(token))
}

func TestATenantsSettingsOverrideTheFilesOneByOne(t *testing.T) {
	const file = "profile = 'exact'\nretire = true\nholdout_percent = 5\n[budget]\nday_cost = 9\nmonth_cost = 90\nday_tokens = 7\n"
	const own = "profile = 'lean'\nretire = false\nholdout_percent = 0\n"
	for _, limits := range []string{
		"budget.day_cost = 2.5\nbudget.day_tokens = 0\nbudget.action = 'refuse'",
		"budget = {day_cost = 2.5, day_tokens = 0, action = 'refuse'}",
		"[tenant.budget]\nday_cost = 2.5\nday_tokens = 0\naction = 'refuse'",
	} {
		c := Load(save(t, file+tenantEntry("a", "a")+own+limits+tenantEntry("b", "b")))
		want := c.Budget
		want.DayCost, want.DayTokens, want.Action = 2.5, 0, RefuseAction
		a, b := c.For("a"), c.For("b")
		if len(c.Problems) > 0 || a.Budget != want || a.Profile != Lean || a.Retire || a.HoldoutPercent != 0 || a != c.For("a") {
			t.Errorf("%q: a has %+v", limits, a)
		}
		if b.Budget.DayCost != 9 || b.Budget.Action != NoAction || b.Profile != Exact || !b.Retire || b.HoldoutPercent != 5 {
			t.Errorf("%q: b has %+v", limits, b)
		}
		if shown := fmt.Sprint(c.Settings()); !strings.Contains(shown, "day_cost = 2.5") {
			t.Errorf("%q is not shown in %s", limits, shown)
		}
	}
}

func TestSettingsHoldForEveryTokenOfATenant(t *testing.T) {
	first := tenantEntry("a", "old") + "profile = 'exact'\nbudget.day_cost = 1\nbudget.month_cost = 10\n"
	c := Load(save(t, first+tenantEntry("a", "new")+"budget.day_cost = 2\n"+tenantEntry("a", "newest")))
	if a := c.For("a"); a.Profile != Exact || a.Budget.DayCost != 2 || a.Budget.MonthCost != 10 {
		t.Errorf("got %+v", a)
	}
}

func TestAMistakeInATenantsSettingsRefusesAllItsTokens(t *testing.T) {
	for fault, refusesAll := range map[string]bool{
		"profile = 'leen'": true, "retire = 'yes'": true, "holdout_percent = 91": true, "budget = 5": true,
		"budget.day_cost = '$5'": true, "budget.daycost = 5": true, "budgets.day_cost = 5": true, "budget.day_cost 5": true,
		"[tenant.budget]\naction = 'stop'": true, "[[tenant.budget]]\nday_cost = 5": true, "budget.day_cost.max = 5": true,
		"budget.day_cost = 1\n[tenant.budget]\nday_cost = 2": true, "budget.day_cost = 1\nmax_megabytes = -1": true,
		"max_megabytes = -1": false,
	} {
		c := Load(save(t, tenantEntry("a", "old")+tenantEntry("a", "faulty")+fault+tenantEntry("b", "b")))
		_, faulty := c.TenantWith("faulty")
		_, old := c.TenantWith("old")
		_, other := c.TenantWith("b")
		if faulty || old == refusesAll || !other || len(c.Problems) != 1 || c.Profile != DefaultProfile || c.Redact.Enabled {
			t.Errorf("%q: tenants %+v, problems %q", fault, c.Tenants, c.Problems)
		}
	}
}

func TestATenantsProfileAndTheFilesMistakes(t *testing.T) {
	c := Load(save(t, "profile = 'exactt'"+tenantEntry("a", "a")+"profile = 'lean'"+tenantEntry("b", "b")+"profile = 'observe'"))
	if a, b := c.For("a"), c.For("b"); a.Profile != Observe || a.ChoseObserve() || !b.ChoseObserve() {
		t.Errorf("a has %+v, and b %+v", a, b)
	}
}

func TestOperators(t *testing.T) {
	entry := func(token string) string {
		return fmt.Sprintf("[[operator]]\nname = 'o'\ntoken_sha256 = %q\n", DigestOf(token))
	}
	c := Load(save(t, entry("good")+entry("faulty")+"profile = 'lean'\n"+entry("")+tenantEntry("a", "a")))
	for token, want := range map[string]bool{"good": true, "faulty": false, "": false, "a": false, string(DigestOf("good")): false} {
		if c.IsOperator(token) != want {
			t.Errorf("%q: want %v", token, want)
		}
	}
	if _, isTenant := c.TenantWith("good"); isTenant || len(c.Problems) != 1 {
		t.Errorf("tenants %+v, problems %q", c.Tenants, c.Problems)
	}
}

// Whatever follows one tenant's entry, it never reaches an earlier tenant's budget except through the file's.
func FuzzTenantSettings(f *testing.F) {
	f.Add("profile = 'lean'\nbudget.day_cost = 1\n[tenant.budget]\naction = 'refuse'")
	f.Add("budget = {day_cost = {a = 1}}\n[tenant.budget]\n= 1\n[[operator]]\nname = 1")
	f.Fuzz(func(t *testing.T, text string) {
		const earlier = "only named here"
		c := parse("f", tenantEntry(earlier, "a")+tenantEntry("b", "b")+text)
		c.Settings()
		if new(Profile).UnmarshalText([]byte(c.For("b").Profile)) != nil {
			t.Fatalf("%+v", c.For("b"))
		}
		if !strings.Contains(text, earlier) && c.For(earlier).Budget != c.Budget {
			t.Fatalf("%+v", c.For(earlier))
		}
	})
}
