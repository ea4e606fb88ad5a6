package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/boltstore"
	"github.com/ibid/ibid/tokens"
)

const session = "s"

// world is one session: the service, the files and the readers.
type world struct {
	path     string
	store    store.Store
	pipeline *pipeline.Pipeline
	counter  *tokens.Counter
	config   *config.Config
	clock    time.Time

	files   files
	readers []*reader
	markers []marker
	calls   int
	spent   int
	// happened names the situations that this run reached.
	happened map[string]bool
}

func newWorld(t *rapid.T, parent string) *world {
	dir, err := os.MkdirTemp(parent, "")
	must(t, err)
	w := &world{path: filepath.Join(dir, "store.db"), files: files{lines: map[string][]string{}}, happened: map[string]bool{}}
	w.counter, err = tokens.Load("")
	must(t, err)
	w.config, w.clock = drawConfig(t), time.Unix(1_800_000_000, 0)
	w.start(t)
	t.Cleanup(func() {
		must(t, w.store.Close())
		must(t, os.RemoveAll(dir))
	})
	for _, path := range paths {
		w.files.lines[path] = w.files.newLines(45)
	}
	for _, name := range []string{"main", "sub-agent"} {
		evidence := rapid.SampledFrom([]evidenceKind{liveList, onlyReceipts, deliveredText}).Draw(t, "evidence")
		w.readers = append(w.readers, &reader{name: name, evidence: evidence, outbox: &ibidv1.Evidence{}})
	}
	return w
}

func (w *world) now() time.Time { return w.clock }

func (w *world) current() *config.Config { return w.config }

func (w *world) start(t *rapid.T) {
	s, err := boltstore.Open(w.path)
	must(t, err)
	w.store, w.pipeline = s, pipeline.New(s, w.now, w.current)
}

func (w *world) restart(t *rapid.T) {
	must(t, w.store.Close())
	w.start(t)
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) drawReader(t *rapid.T) *reader {
	return w.readers[rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(t, "reader")]
}

func (w *world) read(t *rapid.T) { w.callTool(t, w.drawReader(t), drawRead(t)) }

func (w *world) search(t *rapid.T) { w.callTool(t, w.drawReader(t), drawSearch(t)) }

func (w *world) askAgain(t *rapid.T) {
	r := w.drawReader(t)
	if len(r.replies) == 0 {
		w.callTool(t, r, drawRead(t))
		return
	}
	back := rapid.IntRange(1, min(len(r.replies), 4)).Draw(t, "back")
	w.callTool(t, r, r.replies[len(r.replies)-back].call)
}

func (w *world) changeFile(t *rapid.T) {
	path := rapid.SampledFrom(paths).Draw(t, "path")
	w.files.edit(t, path)
	if rapid.Bool().Draw(t, "by the model") {
		w.callTool(t, w.drawReader(t), call{Path: path, Content: strings.Join(w.files.lines[path], "\n")})
	}
}

// shrinkHistory compacts, or where a live list will show it, does less.
func (w *world) shrinkHistory(t *rapid.T) {
	r := w.drawReader(t)
	if r.evidence != liveList {
		r.history, r.replies, r.outbox, r.unconfirmed = nil, nil, &ibidv1.Evidence{Lost: true}, 0
		return
	}
	if len(r.history) == 0 {
		return
	}
	at := rapid.IntRange(0, len(r.history)-1).Draw(t, "entry")
	switch rapid.SampledFrom([]string{"trim", "drop older", "drop one", "rewind"}).Draw(t, "how") {
	case "trim":
		for _, e := range r.history[at:min(at+2, len(r.history))] {
			if e.kind == ibidv1.ItemKind_ITEM_KIND_RESULT {
				w.rewrite(e, cutUnannounced(t, e.text))
			}
		}
	case "drop older":
		r.history = r.history[at+1:]
	case "drop one":
		r.history = slices.Delete(r.history, at, at+1)
	case "rewind":
		r.history = r.history[:at]
	}
}

func (w *world) rewrite(e *entry, text string) { e.text, e.tokens = text, w.counter.Count(text) }

func (w *world) expandOrRestart(t *rapid.T) {
	if len(w.markers) == 0 || rapid.Bool().Draw(t, "restart") {
		w.restart(t)
		return
	}
	checkExpands(t, w.service(), w.markers[rapid.IntRange(0, len(w.markers)-1).Draw(t, "marker")])
}

func drawConfig(t *rapid.T) *config.Config {
	c := config.Default()
	c.Profile = rapid.SampledFrom([]config.Profile{config.Exact, config.Lean, config.Tidy}).Draw(t, "profile")
	c.Lean.MaxLines = 30
	if rapid.IntRange(0, 2).Draw(t, "annotated") == 2 {
		c.Annotate.Template = "{session_used} used"
	}
	return c
}

// keepHouse lets time pass and collects, or lets a context run long.
func (w *world) keepHouse(t *rapid.T) {
	if r := w.drawReader(t); r.evidence == liveList && rapid.Bool().Draw(t, "long run") {
		w.runLong(t, r)
	}
	// No session has enough steps for a marker to expire.
	w.clock = w.clock.Add(rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(t, "pause"))
	w.collect(t)
}

func (w *world) collect(t *rapid.T) {
	collected, err := w.pipeline.Collect(t.Context(), store.DefaultTenant)
	if must(t, err); collected.Chunks > 0 {
		w.happened["text collected"] = true
	}
}

// runLong adds and trims enough short messages for a snapshot to be due.
func (w *world) runLong(t *rapid.T, r *reader) {
	kept := len(r.history)
	for range 2 {
		for range 350 {
			w.calls++
			e := &entry{kind: ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE}
			w.rewrite(e, fmt.Sprint("ping ", w.calls))
			r.history = append(r.history, e)
		}
		w.sendLiveList(t, r)
		r.history = r.history[:kept]
		w.sendLiveList(t, r)
	}
	archive, err := w.store.Read(t.Context(), store.Session{Tenant: store.DefaultTenant, ID: session})
	must(t, err)
	for _, log := range archive.Logs {
		first := &stored.Record{}
		if must(t, proto.Unmarshal(log.Records[log.Restart], first)); len(first.GetSnapshot().GetHeld()) > 0 {
			w.happened["snapshot"] = true
		}
	}
	if rapid.Bool().Draw(t, "restart") {
		w.restart(t)
	}
}

func (w *world) service() rpc.Service { return rpc.Service{Pipeline: w.pipeline} }
