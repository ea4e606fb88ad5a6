package pipeline_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/store"
)

// dollar is a usage of 40,000 tokens, at $25 for a million.
func dollar(receipt string) *ibidv1.Usage {
	return &ibidv1.Usage{Receipt: receipt, Model: "claude-opus-4-5", OutputTokens: 40_000}
}

func (h *host) bill(session string, usage *ibidv1.Usage) {
	h.Helper()
	_, err := h.service().ReportContext(h.Context(),
		&ibidv1.ReportContextRequest{Session: session, Context: h.context, Usage: usage})
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) spend(session string, dollars int) {
	h.Helper()
	for range dollars {
		h.calls++
		h.bill(session, dollar(fmt.Sprint("r", h.calls)))
	}
}

func (h *host) book() budget.Book {
	return budget.Book{Store: h.store, Tenant: tenant, Config: h.config, Now: h.now}
}

func (h *host) wantDollars(inSession, day, month int64) {
	h.Helper()
	of := func(dollars int64) budget.Bill { return budget.Bill{Tokens: 40_000 * dollars, Cost: float64(dollars)} }
	want := budget.Bills{Session: of(inSession), Day: of(day), Month: of(month)}
	if got, err := h.book().Bills(h.Context(), "s"); got != want || err != nil {
		h.Fatalf("got %+v, %v, want %+v", got, err, want)
	}
}

func (h *host) wantRefusal(prompt *ibidv1.TransformPromptRequest, want string) {
	h.Helper()
	verdict, err := h.service().TransformPrompt(h.Context(), prompt)
	if got := verdict.GetBlockReason(); err != nil || !strings.Contains(got, want) || (got == "") != (want == "") {
		h.Fatalf("got %q, %v, want %q", got, err, want)
	}
}

func promptIn(session string) *ibidv1.TransformPromptRequest {
	return &ibidv1.TransformPromptRequest{Session: session, Text: []byte("Go on.")}
}

func TestTotalsOutlastRestartsAndSessions(t *testing.T) {
	for name, wrap := range map[string]func(store.Store) store.Store{
		"totaler": func(s store.Store) store.Store { return s },
		"plain":   func(s store.Store) store.Store { return struct{ store.Store }{s} },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.store, h.now = wrap(h.store), time.Date(2027, time.January, 1, 0, 0, 1, 0, time.Local)
			h.restart()
			h.spend("old", 2)
			h.now = time.Date(2027, time.January, 31, 23, 59, 0, 0, time.Local)
			h.spend("s", 1)
			h.spend("forgotten", 1)
			h.spend("", 1)
			h.spend("ibid-doctor-1", 1)
			h.context = "sub-agent"
			h.spend("s", 1)
			if _, err := h.pipeline.Forget(h.Context(), tenant, []string{"forgotten", "ibid-doctor-1"}); err != nil {
				t.Fatal(err)
			}
			sessions, _ := h.store.Sessions(h.Context(), tenant)
			if want := []string{"other-requests-2027-01-31", "s"}; !slices.Equal(sessions, want) {
				t.Fatalf("the sessions are %q, want %q", sessions, want)
			}
			h.restart()
			h.wantDollars(2, 4, 6)

			h.now = h.now.Add(2 * time.Minute)
			h.spend("s", 1)
			h.wantDollars(3, 1, 1)
			h.config.Prices.Currency = "EUR"
			if bills, _ := h.book().Bills(h.Context(), "s"); bills.Month != (budget.Bill{Tokens: 40_000}) {
				t.Errorf("dollars count as euros: %+v", bills)
			}
		})
	}
}

func TestAResentUsageIsChargedOnce(t *testing.T) {
	h := newHost(t)
	for _, between := range []func(){
		func() {},
		h.restart,
		func() {
			h.deliver(h.read(file("a", 30)), noRepeat)
			h.report(&ibidv1.Evidence{Lost: true})
			h.restart()
		},
	} {
		h.bill("s", dollar("the same"))
		between()
		h.bill("s", dollar("the same"))
		h.wantDollars(1, 1, 1)
	}
	h.bill("s", dollar(""))
	h.bill("s", dollar(""))
	h.wantDollars(3, 3, 3)
}

func TestEachLimitRefusesPromptsUntilItsEnd(t *testing.T) {
	for key, limits := range map[string]config.Budget{
		"session_cost": {SessionCost: 1.5}, "session_billed_tokens": {SessionBilledTokens: 60_000},
		"day_cost": {DayCost: 1.5}, "day_billed_tokens": {DayBilledTokens: 60_000},
		"month_cost": {MonthCost: 1.5}, "month_billed_tokens": {MonthBilledTokens: 60_000},
		"session_tokens": {SessionTokens: 100}, "day_tokens": {DayTokens: 100},
	} {
		t.Run(key, func(t *testing.T) {
			h := newHost(t)
			h.config.Budget, h.config.Budget.ContextTokens = limits, 1
			h.spend("s", 1)
			h.config.Budget.Action = config.RefuseAction
			h.wantRefusal(promptIn("s"), "")
			h.spend("s", 1)
			h.deliver(h.read(file("a", 30)), noRepeat)
			h.wantRefusal(promptIn("s"), "Raise budget."+key+" ")

			h.wantRefusal(&ibidv1.TransformPromptRequest{Session: "s"}, "")
			h.wantRefusal(&ibidv1.TransformPromptRequest{Session: "s", Text: []byte("Old."), Earlier: true}, "")
			h.wantRefusal(promptIn("ibid-doctor-1"), "")
			h.config.Paused = true
			h.wantRefusal(promptIn("s"), "")
			h.config.Paused, h.config.Budget.Action = false, config.NoAction
			h.wantRefusal(promptIn("s"), "")
			h.config.Budget.Action = config.RefuseAction

			unless := func(span string) string {
				if strings.HasPrefix(key, span) {
					return ""
				}
				return key
			}
			h.wantRefusal(promptIn("other"), unless("session"))
			h.now = h.now.AddDate(0, 0, 1)
			h.wantRefusal(promptIn("s"), unless("day"))
			h.now = h.now.AddDate(0, 1, 0)
			h.wantRefusal(promptIn("other"), "")
		})
	}
}

func TestEachChangeOfStateIsLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	h := newHost(t)
	h.config.Budget.DayCost, h.config.Budget.SessionTokens = 5, 100
	for range 7 {
		h.spend("s", 1)
		h.restart()
	}
	h.deliver(h.read(file("a", 30)), noRepeat)
	h.restart()
	h.deliver(h.read(file("b", 30)), noRepeat)
	h.config.Budget.DayCost = 50
	h.wantRefusal(promptIn("s"), "")
	h.wantRefusal(promptIn("s"), "")

	got := regexp.MustCompile(`budget \w+" limit=\S+( used="\$[^"]+")?`).FindAllString(log.String(), -1)
	want := []string{
		`budget warning" limit=budget.day_cost used="$4.00 of $5.00"`,
		`budget passed" limit=budget.day_cost used="$6.00 of $5.00"`,
		`budget passed" limit=budget.session_tokens`,
		`budget ok" limit=budget.day_cost used="$7.00 of $50.00"`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q in:\n%s", got, &log)
	}
	gauges, err := h.book().Overview(h.Context())
	if len(gauges) != 2 || gauges[1].Session != "s" || gauges[1].State != budget.Passed {
		t.Errorf("the overview is %+v, %v", gauges, err)
	}
}

func TestAPassedLimitInMoneyAnnotatesOrShortens(t *testing.T) {
	for action, want := range map[config.BudgetAction]string{
		config.AnnotateAction: "The user's budget in money for this day is passed: $2.00 of $1.50.",
		config.LeanAction:     "[ibid ",
	} {
		h := newHost(t)
		h.config.Budget.DayCost, h.config.Budget.Action = 1.5, action
		for _, isPassed := range []bool{false, true} {
			h.spend("s", 1)
			name := fmt.Sprint("log", h.calls)
			reply, err := h.service().TransformToolResult(h.Context(), h.call("Bash", `{"command":"./`+name+`"}`, file(name, 900)))
			if err != nil || (len(reply.Content) > 0) != isPassed || isPassed && !strings.Contains(output(reply), want) {
				t.Errorf("%s, passed %v: %.200v, %v", action, isPassed, reply, err)
			}
		}
	}
}
