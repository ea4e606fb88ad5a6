//go:build hosts

package claudecode_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

func TestABudgetInMoney(t *testing.T) {
	t.Parallel()
	t.Run("module", func(t *testing.T) { budgetActs(t, newDriver(t, moduleVersion)) })
	t.Run("classic", func(t *testing.T) { budgetActs(t, newDriver(t, classicVersion)) })
	t.Run("proxy", func(t *testing.T) {
		d := newDriver(t, moduleVersion)
		d.Ibid(t, "uninstall", "claude-code")
		d.wrapper = []string{d.Binary, "run", "--"}
		budgetActs(t, d)
	})
}

func budgetActs(t *testing.T, d *driver) {
	limit := func(dollars float64) {
		d.Configure(t, fmt.Sprintf("[budget]\nsession_cost = %f\naction = 'refuse'\n", dollars))
	}
	awaitState := func(want string) {
		t.Helper()
		for giveUp := time.Now().Add(hosttest.Deadline); ; time.Sleep(100 * time.Millisecond) {
			budgets := d.Status(t).Budgets
			if len(budgets) == 1 && string(budgets[0].State) == want {
				return
			}
			if time.Now().After(giveUp) {
				t.Fatalf("the status has %+v, want %s", budgets, want)
			}
		}
	}
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	checkBill := s.Itemise()
	f := s.File("a.txt", 40)
	s.Turn(hosttest.Do(s.Cat(f, 0)))
	checkBill()

	// The next turn begins at nine tenths of the limit, passes it with its first request, and goes on.
	limit(billedToday(t, d).Cost / 0.9)
	child := s.Model.Script(hosttest.Do(s.Cat(f, 0)))
	s.Turn(hosttest.After(func() { awaitState("warning") }, hosttest.Do(s.Cat(f, 1))), hosttest.Do(new(d.Delegate(child.Prompt))))
	s.Await(child)
	checkBill()
	awaitState("passed")

	sent := len(s.Requests())
	prompt := object{"type": "user", "message": object{"role": "user", "content": "One more thing."}}
	shown := s.Session.(*conversation).send(t, prompt, "result")
	if !strings.Contains(shown, "ibid refused this prompt. Budget passed: cost of session") || len(s.Requests()) != sent {
		t.Errorf("the model got %d requests, and the user: %s", len(s.Requests())-sent, shown)
	}

	limit(1000)
	s.Turn(hosttest.Do(s.Cat(f, 2)))
	checkBill()
	if budgets := d.Status(t).Budgets; len(budgets) > 0 {
		t.Errorf("the status still has %+v", budgets)
	}
	billedToday(t, d)
}

type spent struct {
	Tokens int
	Cost   float64
}

// billedToday also checks that the budgets count the tokens that the report does.
func billedToday(t *testing.T, d *driver) spent {
	var r struct {
		Billed  map[string]float64
		Budgets struct {
			Today spent `json:"billed_today"`
		}
	}
	if err := json.Unmarshal([]byte(d.Ibid(t, "report", "--json")), &r); err != nil {
		t.Fatal(err)
	}
	tokens := r.Billed["input_tokens"] + r.Billed["cache_read_tokens"] + r.Billed["cache_write_tokens"] + r.Billed["output_tokens"]
	if r.Budgets.Today.Tokens != int(tokens) || tokens == 0 {
		t.Errorf("the budgets have %+v, and the report %v", r.Budgets.Today, r.Billed)
	}
	return r.Budgets.Today
}
