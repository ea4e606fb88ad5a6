//go:build browser

package page_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// tab is a page in Chromium, with what it requested and what it threw.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu                 sync.Mutex
	requests, problems []string
}

func open(t *testing.T, path string) *tab {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("these tests need Chromium: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(2*time.Minute),
		// Going back must load the page again, as it does once a browser has let go of it.
		chromedp.Flag("disable-back-forward-cache", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, expire := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, free := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); free(); expire() })
	b := &tab{t: t, ctx: ctx}
	b.must(chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			b.requests = append(b.requests, e.Request.URL)
		case *runtime.EventExceptionThrown:
			b.problems = append(b.problems, fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
		}
	}))
	b.do(chromedp.EmulateViewport(1160, 900), chromedp.Navigate("file://"+path))
	b.settle()
	return b
}

// settle waits until the page shows what its address names.
func (b *tab) settle() {
	b.t.Helper()
	b.waitFor(`document.readyState === "complete" && !document.body.ariaBusy`)
}

// travel runs a step through the history, such as "history.back()", and waits for its view.
func (b *tab) travel(step string) {
	b.t.Helper()
	b.eval(`new Promise((done) => { addEventListener("popstate", done, {once: true}); setTimeout(done, 30000); ` + step + ` })`)
	b.settle()
}

func (b *tab) reload() {
	b.t.Helper()
	// The browser may report an earlier load, while the old page is still there.
	b.eval("window.isOld = true")
	b.do(chromedp.Reload())
	b.waitFor("!window.isOld")
	b.settle()
}

func (b *tab) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		if key == kb.Enter {
			b.pressEnter()
		} else {
			b.do(chromedp.KeyEvent(key))
		}
		b.settle()
	}
}

// pressEnter sends the key and its character as one event, as a keyboard does. KeyEvent sends
// the character apart, which would also press whatever the key has moved the focus to.
func (b *tab) pressEnter() {
	b.t.Helper()
	for _, step := range []input.DispatchKeyEventParams{{Type: "keyDown", Text: "\r"}, {Type: "keyUp"}} {
		step.Key, step.Code, step.WindowsVirtualKeyCode = "Enter", "Enter", 13
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, step)
		b.must(err)
	}
}

func (b *tab) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %.500q, want %.500q", expression, got, want)
	}
}

// wantOnScreen fails unless the beginning of the element is in view and uncovered.
func (b *tab) wantOnScreen(selector string) {
	b.t.Helper()
	b.want(fmt.Sprintf(`(() => {
		const target = document.querySelector(%q), box = target.getClientRects()[0];
		return target.contains(document.elementFromPoint(box.x + 3, box.y + 5));
	})()`, selector), "true")
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b *tab) waitFor(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		// A page that is being replaced gives an error.
		value, err := b.try(condition)
		if value == "true" {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s; %v; exceptions %q; %s", condition, err, b.problems, b.text("#problem"))
		}
	}
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := b.try(expression)
	b.must(err)
	return value
}

func (b *tab) try(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

// pointOn brings an element into view, and returns a point on it.
func (b *tab) pointOn(selector string) (x, y float64) {
	b.t.Helper()
	_, err := fmt.Sscan(b.eval(fmt.Sprintf(`(() => {
		const target = document.querySelector(%q);
		target.scrollIntoView({block: "nearest"});
		const box = target.getBoundingClientRect();
		return (box.x + Math.min(box.width / 2, 20)) + " " + (box.y + box.height / 2);
	})()`, selector)), &x, &y)
	b.must(err)
	return x, y
}

// click uses the mouse, so the element must be uncovered.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.pointOn(selector)))
	b.settle()
}

func (b *tab) hover(selector string) {
	b.t.Helper()
	x, y := b.pointOn(selector)
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf("document.querySelector(%q)?.textContent", selector))
}

func (b *tab) wantText(selector, part string) {
	b.t.Helper()
	if got := b.text(selector); !strings.Contains(got, part) {
		b.t.Errorf("%s lacks %q: %.500s", selector, part, got)
	}
}

func (b *tab) show(width int64, scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.must(err)
	b.do(chromedp.EmulateViewport(width, 940))
	b.waitFor(fmt.Sprintf(`(document.querySelector("#chart svg").viewBox.baseVal.width < 560) === %t`, width < 560))
}

func TestToolTextStaysTextAndNothingIsRequested(t *testing.T) {
	var hits atomic.Int32
	bait := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer bait.Close()
	markup := `</script></template></pre></option></select>"'><script>window.ran = 1</script><img src="` + bait.URL + `" onerror="window.ran = 1">`
	text := markup + "\n" + listing(1, 40)
	path := writePage(t, result(markup, markup, "a.txt", text)+result(markup, markup, markup, text))
	b := open(t, path)
	b.wantText("#before", markup)
	b.wantText("header", markup)
	b.click("#after .marker")
	b.wantText("#after", markup)
	b.reload()
	b.wantText("#after", markup)

	if got := b.eval(`[window.ran, document.images.length, document.scripts.length]`); got != ",0,1" {
		t.Errorf("ran, images and scripts: %s", got)
	}
	b.mu.Lock()
	if len(b.requests) != 2 || b.requests[0] != "file://"+path || b.requests[1] != b.requests[0] || len(b.problems) > 0 {
		t.Errorf("requests %q, exceptions %q", b.requests, b.problems)
	}
	b.mu.Unlock()

	// Were markup ever to get in, the policy would stop it.
	got := b.eval(fmt.Sprintf(`new Promise((done) => {
		const image = Object.assign(new Image(), {onerror: done, onload: done, src: %q});
		document.body.append(image, Object.assign(document.createElement("script"), {text: "window.ran = 1"}));
	}).then(() => window.ran)`, bait.URL))
	if got != "undefined" || hits.Load() != 0 {
		t.Errorf("ran: %s; requests that arrived: %d", got, hits.Load())
	}
}

func TestAnyOfAThousandSessionsOpens(t *testing.T) {
	var events strings.Builder
	for i := range 1000 {
		id := fmt.Sprintf("s%04d", i)
		events.WriteString(result(id, "Read", id+".txt", listing(i, i+20)) + result(id, "Read", id+".bak", listing(i, i+20)))
	}
	b := open(t, writePage(t, events.String()))
	b.click("#find")
	b.do(chromedp.KeyEvent("s0777"))
	b.waitFor(`document.querySelector("#label").textContent.includes("s0777.bak")`)
	b.wantText("#before", "shelf 790 holds")
	b.reload()
	b.want(`[document.querySelector("#find").value, session.length, session.value].join(" ")`, "s0777 1 s0777")
}

// With IBID_SCREENSHOTS set to a folder, this also saves what it saw there.
func TestTheExampleFitsEveryScreen(t *testing.T) {
	events, err := os.ReadFile("../../../examples/scripted-session.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	b, backgrounds := open(t, writePage(t, string(events))), map[string]bool{}
	for _, width := range []int64{1160, 375} {
		for _, scheme := range []string{"light", "dark"} {
			b.show(width, scheme)
			backgrounds[b.eval(`getComputedStyle(document.body).backgroundColor`)] = true
			if b.eval(`document.documentElement.scrollWidth <= innerWidth`) != "true" {
				t.Errorf("the page is wider than %d pixels", width)
			}
			if got := b.eval(`["path.without", "path.with", "path.budget", "circle.compaction"].filter((part) => !document.querySelector("#chart " + part))`); got != "" {
				t.Errorf("the chart lacks %s", got)
			}
			if dir := os.Getenv("IBID_SCREENSHOTS"); dir != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				b.must(err)
				b.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", scheme, width)), picture, 0o600))
			}
		}
	}
	if len(backgrounds) != 2 {
		t.Errorf("light and dark have the backgrounds %v", backgrounds)
	}
}
