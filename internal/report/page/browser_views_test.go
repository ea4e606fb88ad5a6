//go:build browser

package page_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func usage(session string, day, tokens int) string {
	at := time.Date(2026, 3, day, 12, 0, 0, 0, time.Local)
	return inJSON(object{
		"kind": "usage", "session": session, "time": at, "project": "/src/" + session,
		"model": "claude-sonnet-4-5", "input_tokens": tokens, "cache_read_tokens": 0, "output_tokens": 10,
	}) + "\n"
}

// twoSessions has alpha, which saves more and so comes first, and beta, which costs more and has a sub-agent.
func twoSessions() string {
	helper := inJSON(object{"session": "beta", "context": "helper", "tool": "Grep", "call_id": "g", "text": listing(700, 720)}) + "\n"
	return usage("alpha", 1, 9000) + result("alpha", "Read", "a1", listing(1, 60)) +
		usage("alpha", 1, 11_000) + result("alpha", "Read", "a2", listing(1, 60)) + usage("alpha", 1, 13_000) +
		usage("beta", 2, 90_000) + result("beta", "Read", "b1", listing(1, 20)) +
		usage("beta", 2, 95_000) + result("beta", "Read", "b2", listing(1, 20)) +
		usage("beta", 2, 60_000) + result("beta", "Fetch", "b3", listing(300, 400)) + usage("beta", 2, 65_000) +
		inJSON(object{"kind": "compaction", "session": "beta"}) + "\n" + usage("beta", 2, 45_000) + helper
}

// choose uses the keyboard, since a test cannot click into a picker's own menu.
func (b *tab) choose(picker, key string) {
	b.t.Helper()
	b.eval(picker + ".focus()")
	b.press(key)
}

func (b *tab) wantView(session, context, caption, label string) {
	b.t.Helper()
	b.want(`[session.value, context.value]`, session+","+context)
	b.wantText("#caption", caption)
	b.wantText("#label", label)
}

func TestEveryViewHasAnAddress(t *testing.T) {
	path := writePage(t, twoSessions())
	b := open(t, path)
	b.choose("session", kb.ArrowDown)
	b.click("#item-0")
	b.wantView("beta", "main", "95,000", "b1")
	shared := b.eval("location.hash")
	b.choose("context", kb.Home)
	b.reload()
	b.wantView("beta", "helper", "", "Grep")
	b.travel("history.back()")
	b.wantView("beta", "main", "95,000", "b1")
	b.travel("history.go(-2)")
	b.wantView("alpha", "main", "13,000", "a2")

	// Coming back from another page, a browser would fill in the pickers by itself.
	b.choose("session", kb.ArrowDown)
	b.do(chromedp.Navigate("about:blank"))
	b.eval("void setTimeout(() => history.back())")
	b.waitForPage("#label")
	b.wantView("beta", "main", "95,000", "b2")

	b = open(t, path+shared)
	b.wantView("beta", "main", "95,000", "b1")
	b.wantOnScreen("#label")
	for address, problem := range map[string]string{
		"session=gone": "No session", "session=beta&context=gone": "no such context", "item=99": "no such result",
	} {
		b.travel("location.hash = " + inJSON(address))
		b.wantText("#problem", problem)
	}
}

// waitForPage allows for a page that is being replaced, on which nothing can be evaluated.
func (b *tab) waitForPage(selector string) {
	b.t.Helper()
	has := chromedp.Evaluate[bool]("Boolean(document.querySelector(" + inJSON(selector) + "))")
	for b.ctx.Err() == nil {
		if found, err := chromedp.Run(b.ctx, has); found && err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	b.settle()
}

func TestRowsLeadToWhatTheyCount(t *testing.T) {
	b := open(t, writePage(t, twoSessions()))
	for _, c := range []struct{ table, link, session, context, label, listed string }{
		{"spending-by-session", "beta", "beta", "main", "b2", "3"},
		{"by-tool", "Grep", "beta", "helper", "Grep", "1"},
		{"largest-results", "b3", "beta", "main", "b3", "1"},
		{"spending-by-day", "03-01", "alpha", "main", "a2", "2"},
		{"spending-by-project", "beta", "beta", "main", "b2", "3"},
		{"by-stage,-where-it-acted", "dedup", "alpha", "main", "a2", "1"},
		{"why-results-were-not-folded", "repeat", "alpha", "main", "a1", "1"},
	} {
		link := "[data-name='" + c.table + "'] a[href*='" + c.link + "']"
		b.click(link)
		b.wantView(c.session, c.context, "", c.label)
		b.want(`document.querySelectorAll("#items a").length`, c.listed)
		b.wantOnScreen("#session")
		b.travel("history.back()")
		b.wantOnScreen(link)
	}
	b.click("[data-name='by-tool'] a[href*='Grep']")
	b.want(`session.length`, "1")
	b.click("#show-all")
	b.want(`session.length`, "2")
}

func TestTablesSort(t *testing.T) {
	b := open(t, writePage(t, twoSessions()))
	const tools = `[...document.querySelectorAll("[data-name='by-tool'] tbody th")].map((cell) => cell.title)`
	b.want(tools, "Read,Fetch,Grep")
	b.click("[data-name='by-tool'] thead th:nth-child(1) button")
	b.want(tools, "Fetch,Grep,Read")
	// As text, a number of three digits would come after one of four.
	for range 2 {
		b.click("[data-name='by-tool'] thead th:nth-child(3) button")
	}
	b.want(tools, "Grep,Fetch,Read")
	b.wantOnScreen("[data-name='by-tool'] [aria-sort='ascending']")
	b.click("[data-name='spending-by-session'] thead th:nth-child(3) button")
	b.reload()
	b.want(tools, "Grep,Fetch,Read")
	b.wantText("[data-name='spending-by-session'] tbody th", "beta")
}

func TestTheChartGivesValuesAndExplainsDrops(t *testing.T) {
	b := open(t, writePage(t, twoSessions()))
	b.choose("session", kb.ArrowDown)
	b.hover("#chart circle.drop")
	b.wantText("#chart .tip", "Call 360,000 without ibid")
	b.wantText("#chart .tip", "No compaction is recorded")
	b.hover("#caption")
	b.want(`document.querySelector("#chart .tip").hidden`, "true")

	b.choose("context", kb.Tab)
	b.want(`document.querySelector("#chart .tip").hidden`, "false")
	b.press(kb.End)
	b.wantText("#chart .tip", "fell by 20,000 tokens. The history was compacted")
	b.press(kb.Home, kb.ArrowRight)
	b.wantText("#chart .tip", "Call 295,000 without ibid")
	b.want(`document.querySelector("#chart .tip").hidden`, "false")
}

func TestThePageBeginsWithTheAnswerAndTheBill(t *testing.T) {
	b := open(t, writePage(t, twoSessions()))
	// 388,000 tokens at $3 a million, and 80 at $15.
	b.wantText("h1", "Spent $1.17 on 388,080 tokens")
	b.wantText("#bill", "Fixed prefix")
	b.want(`Math.round([...document.querySelectorAll("#bill .part td:last-child")].reduce((sum, cell) => sum + parseFloat(cell.textContent), 0))`, "100")
	b.hover("#days rect")
	b.wantText("#days .tip", "2026-03-01$0.099 for 33,030 tokens")
	b.choose("days", kb.End)
	b.press(kb.Enter)
	b.want(`[session.length, session.value]`, "1,beta")
}

func TestDaysAreSetAgainstTheBudget(t *testing.T) {
	b := open(t, writePage(t, usage("s", 1, 50_000)+result("s", "Read", "a", "text")+usage("s", 2, 150_000)+usage("s", 3, 90_000),
		"budget.day_cost = 0.3"))
	b.wantText("#spending", "passed the budget of $0.30 a day on 1 of these 3.")
	const aboveTheLine = `[...document.querySelectorAll("#days rect")].map((bar) => bar.getBBox().y < document.querySelector("#days .budget").getBBox().y)`
	b.want(aboveTheLine, "false,true,false")
	b.hover("#days .over")
	if tip := b.text("#days .tip"); !strings.Contains(tip, "$0.45") || !strings.Contains(tip, "150.0% of the budget") {
		t.Errorf("the tip is %q", tip)
	}
}

func TestThePageHasTheAdvice(t *testing.T) {
	again := strings.ReplaceAll(usage("beta", 3, 50_000), `"session":"beta"`, `"session":"gamma"`)
	b := open(t, writePage(t, twoSessions()+again+result("gamma", "Read", "c", "ok")))
	b.wantText("#advice", "Sessions in src/beta begin with 45,000 tokens")
}
