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
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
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
	b.waitFor(`document.body.dataset.session === "0"`)
	return b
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
	for deadline := time.Now().Add(time.Minute); b.eval(condition) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s; exceptions %q; %s", condition, b.problems, b.text("#problem"))
		}
	}
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	b.must(err)
	return value
}

// click uses the mouse, so the element must be in view and uncovered.
func (b *tab) click(selector string) {
	b.t.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.eval(fmt.Sprintf(`(() => {
		const target = document.querySelector(%q);
		target.scrollIntoView({block: "center"});
		const box = target.getBoundingClientRect();
		return (box.x + box.width / 2) + " " + (box.y + box.height / 2);
	})()`, selector)), &x, &y)
	b.must(err)
	b.do(chromedp.MouseClickXY(x, y))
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

func TestAMarkerLeadsToItsSourceAndBack(t *testing.T) {
	var numbered strings.Builder
	for i, line := range strings.Split(listing(10, 30), "\n") {
		fmt.Fprintf(&numbered, "%6d\t%s\n", i+1, line)
	}
	b := open(t, writePage(t, result("s", "Read", "stock.txt", listing(1, 40))+result("s", "Read", "other.txt", listing(100, 140))+
		result("s", "Read", "part.txt", numbered.String())))
	b.wantText("#label", "part.txt")
	b.wantText("#before mark", "shelf 20 holds")
	if strings.Contains(b.text("#after"), "shelf 20 holds") {
		t.Error("the text after still has the repeat")
	}

	b.click("#after .marker")
	b.wantText("#label", "Source: Read stock.txt")
	if got := b.text("#after mark.source"); got != listing(10, 30) {
		t.Errorf("the highlight is not the marker's lines:\n%s", got)
	}
	b.click("#back")
	b.wantText("#label", "part.txt")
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

	if got := b.eval(`[window.ran, document.images.length, document.scripts.length]`); got != ",0,1" {
		t.Errorf("ran, images and scripts: %s", got)
	}
	b.mu.Lock()
	if len(b.requests) != 1 || b.requests[0] != "file://"+path || len(b.problems) > 0 {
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
