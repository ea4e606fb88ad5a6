//go:build browser

package tidy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/chromedp"
)

var word = regexp.MustCompile(`[\pL\pN_]+`)

const (
	// leastSaving is the figure, in percent, that a filter which truncates has published.
	leastSaving = 21
	// hermesSnapshotCap is where Hermes cuts a snapshot before any plugin sees it.
	hermesSnapshotCap = 8000
)

func serveFrontPage(t *testing.T) string {
	type story struct {
		Title, Site, User             string
		Rank, Points, Hours, Comments int
	}
	subjects := []string{"A small compiler", "The harbour ferry", "An old weather station", "Our build cache", "A village library", "The night train"}
	claims := []string{"turns forty this week", "now runs on solar power", "and what it taught us about queues", "explained in twelve diagrams", "is looking for a new home"}
	var stories []story
	for i := range len(subjects) * len(claims) {
		stories = append(stories, story{
			Title: subjects[i%len(subjects)] + " " + claims[i%len(claims)], Site: fmt.Sprintf("site%d.example", i), User: fmt.Sprintf("reader%d", i*13),
			Rank: i + 1, Points: 700 - i*19, Hours: 2 + i%11, Comments: 3 + i*7,
		})
	}
	page := template.Must(template.ParseFiles("testdata/frontpage.html"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := page.Execute(w, stories); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func accessibilityTree(t *testing.T, url string) []*accessibility.Node {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	if err := chromedp.Do(ctx, chromedp.Navigate(url)); err != nil {
		t.Fatal(err)
	}
	tree, err := chromedp.Call(ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	if err != nil {
		t.Fatal(err)
	}
	return tree.Nodes
}

func textOf(value *accessibility.Value) (text string) {
	if value != nil {
		_ = json.Unmarshal(value.Value, &text) // what is not a string is no name
	}
	return text
}

// snapshotter writes a tree as agent-browser does, which Hermes runs.
type snapshotter struct {
	nodes   map[accessibility.NodeID]*accessibility.Node
	handles map[accessibility.NodeID]int
}

func snapshotOf(nodes []*accessibility.Node) (snapshot string, handles int) {
	s := snapshotter{map[accessibility.NodeID]*accessibility.Node{}, map[accessibility.NodeID]int{}}
	for _, n := range nodes {
		s.nodes[n.NodeID] = n
		if role := textOf(n.Role); !n.Ignored && (role == "link" || role == "cell" && textOf(n.Name) != "") {
			s.handles[n.NodeID] = len(s.handles) + 1
		}
	}
	return strings.Join(s.lines(nodes[0], ""), "\n"), len(s.handles)
}

func (s snapshotter) lines(n *accessibility.Node, indent string) []string {
	role, name := textOf(n.Role), textOf(n.Name)
	hidden := n.Ignored || role == "RootWebArea" || role == "generic" && len(n.ChildIDs) <= 1
	inner := indent + "  "
	if hidden {
		inner = indent
	}
	var below []string
	text := ""
	endText := func() {
		if text != "" && (len(n.ChildIDs) > 1 || text != name) {
			below = append(below, inner+"- StaticText "+quote(strings.ReplaceAll(text, "\u00a0", "")))
		}
		text = ""
	}
	for _, id := range n.ChildIDs {
		if child := s.nodes[id]; textOf(child.Role) == "StaticText" {
			text += textOf(child.Name)
		} else {
			endText()
			below = append(below, s.lines(child, inner)...)
		}
	}
	endText()
	if hidden {
		return below
	}
	line := indent + "- " + role
	if name != "" {
		line += " " + quote(name)
	}
	if handle := s.handles[n.NodeID]; handle > 0 {
		line += fmt.Sprintf(" [ref=e%d]", handle)
	}
	return slices.Insert(below, 0, strings.ReplaceAll(line, "\u00a0", ""))
}

// compacted is what "snapshot -c" keeps: a line with a handle, and any line that
// is less indented than a later one with a handle.
func compacted(snapshot string) string {
	var kept []string
	deepest := 0
	for _, line := range slices.Backward(strings.Split(snapshot, "\n")) {
		indent, hasHandle := strings.IndexByte(line, '-'), strings.Contains(line, "[ref=")
		if hasHandle || indent < deepest {
			kept = append(kept, line)
		}
		if hasHandle {
			deepest = max(deepest, indent)
		}
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n")
}

func cutAsHermes(snapshot string) string {
	const noteRoom = 80
	if len(snapshot) <= hermesSnapshotCap {
		return snapshot
	}
	end := strings.LastIndexByte(snapshot[:hermesSnapshotCap-noteRoom], '\n')
	return fmt.Sprintf("%s\n\n[... %d more lines truncated, use browser_snapshot for full content]", snapshot[:end], strings.Count(snapshot[end:], "\n"))
}

func TestRealSnapshot(t *testing.T) {
	url := serveFrontPage(t)
	nodes := accessibilityTree(t, url)
	full, handles := snapshotOf(nodes)
	compact := compacted(full)
	for name, snapshot := range map[string]string{"navigate": cutAsHermes(compact), "compact uncut": compact, "full uncut": full} {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(snapshot, "LayoutTableCell") || handles < 150 {
				t.Fatalf("not the page's snapshot:\n%s", snapshot)
			}
			// Without the stealth notes, which come only with a session's first page.
			before := fmt.Sprintf(`{"success": true, "url": %q, "title": "The Morning Wire", "snapshot": %s, "element_count": %d}`, url, quote(snapshot), handles)
			after := apply(toolResult{Tool: "browser_navigate", Arguments: []byte(`{"url":` + quote(url) + `}`), Text: before})
			var reply struct{ Snapshot string }
			if err := json.Unmarshal([]byte(after), &reply); err != nil {
				t.Fatal(err)
			}
			// A cell may lose a name that the links within it spell out.
			withHandle := regexp.MustCompile(`- link .*|\[ref=e\d+\]`)
			if !slices.Equal(withHandle.FindAllString(snapshot, -1), withHandle.FindAllString(reply.Snapshot, -1)) {
				t.Errorf("the elements with a handle changed:\n%s", reply.Snapshot)
			}
			kept := word.FindAllString(reply.Snapshot, -1)
			for _, w := range word.FindAllString(snapshot, -1) {
				if !slices.Contains(kept, w) && !strings.HasPrefix(w, "LayoutTable") && w != "StaticText" {
					t.Errorf("lost %q", w)
				}
			}
			in, out := utf8.RuneCountInString(before), utf8.RuneCountInString(after)
			saving := 100 * float64(in-out) / float64(in)
			t.Logf("%d characters became %d: %.1f%% saved", in, out, saving)
			if saving <= leastSaving {
				t.Errorf("want more than %d%% saved:\n%s", leastSaving, reply.Snapshot)
			}
		})
	}
}
