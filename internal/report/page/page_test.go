package page_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/bench"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/page"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

func listing(first, last int) string {
	var lines []string
	for i := first; i <= last; i++ {
		lines = append(lines, fmt.Sprintf("shelf %d holds %d crates of part %x for the northern depot", i, i*37%101, uint32(i)*2654435761))
	}
	return strings.Join(lines, "\n")
}

type object = map[string]any

func inJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func result(session, tool, path, text string) string {
	return inJSON(object{"session": session, "tool": tool, "call_id": path, "args": object{"path": path}, "text": text}) + "\n"
}

// numbered counts from first, as "cat -n" does.
func numbered(first int, text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%6d\t%s", first+i, line)
	}
	return strings.Join(lines, "\n")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writePage replays events with more lines of config, and returns the path of their page.
func writePage(t *testing.T, events string, settings ...string) string {
	t.Helper()
	recording, path := filepath.Join(t.TempDir(), "scripted-session.jsonl"), filepath.Join(t.TempDir(), "page.html")
	check(t, os.WriteFile(recording, []byte(events), 0o600))
	configFile := filepath.Join(t.TempDir(), "config.toml")
	check(t, os.WriteFile(configFile, []byte("budget.context_tokens = 7000\n"+strings.Join(settings, "\n")), 0o600))
	r, err := bench.Run(t.Context(), []string{recording}, bench.Options{ConfigFile: configFile, HTML: true})
	check(t, err)
	var html bytes.Buffer
	check(t, r.WriteHTML(&html))
	check(t, os.WriteFile(path, html.Bytes(), 0o600))
	return path
}

// texts unpacks the text of each session on a page.
func texts(t *testing.T, html []byte) (all []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`<template class="text">([^<]*)<`).FindAllSubmatch(html, -1) {
		var text []byte
		if len(match[1]) > 0 {
			unpacker, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(match[1])))
			check(t, err)
			text, err = io.ReadAll(unpacker)
			check(t, err)
		}
		all = append(all, string(text))
	}
	return all
}

func TestSecretsStayOffThePage(t *testing.T) {
	const token = "tok-4f9a1c77e2"
	events := result("s", "Read", ".env", "PASSWORD=swordfish\n"+listing(1, 20)) + result("s", "Bash", "log", "sent "+token+"\n"+listing(50, 70))
	html, err := os.ReadFile(writePage(t, events, "redact.enabled = true", `redact.patterns = ['tok-\w+']`))
	check(t, err)
	all := string(html) + texts(t, html)[0]
	if strings.Contains(all, "swordfish") || strings.Contains(all, token) || !strings.Contains(all, "shelf 60 holds") || !strings.Contains(all, "never stored") {
		t.Errorf("the page has %s", texts(t, html))
	}
}

// live is a service's store, and the page that a report on it writes.
type live struct {
	t       *testing.T
	store   store.Store
	profile string
	// texts is where the page looks for text.
	texts store.Store
	// edit, if set, changes each marker's record before the page reads it.
	edit func(*stored.Reference)
}

func newLive(t *testing.T, profile string) *live {
	s := memstore.New()
	return &live{t: t, store: s, texts: s, profile: profile}
}

func (l *live) use(work func(*client.Client)) {
	l.t.Helper()
	c, err := client.New(client.Options{Conn: server.New(l.store, server.Options{}).Conn(), Profile: l.profile, Timeout: time.Hour})
	check(l.t, err)
	work(c)
	check(l.t, c.Close())
}

// send returns the references in the replies to a session's results.
func (l *live) send(session string, results ...client.ToolResult) (references []client.Reference) {
	l.use(func(c *client.Client) {
		for _, result := range results {
			reply := c.Context(session, "").TransformToolResult(l.t.Context(), result)
			check(l.t, reply.Err)
			references = append(references, reply.References...)
		}
	})
	return references
}

func (l *live) page(limit int, sessions ...string) []byte {
	t, p := l.t, page.New(limit)
	t.Helper()
	settings, err := report.SettingsOf(config.Default())
	check(t, err)
	whole := report.New(settings)
	for _, id := range sessions {
		key := store.Session{Tenant: store.DefaultTenant, ID: id}
		archive, err := l.store.Read(t.Context(), key)
		check(t, err)
		for i := 0; i < len(archive.References) && l.edit != nil; i++ {
			var record stored.Reference
			check(t, proto.Unmarshal(archive.References[i].Data, &record))
			l.edit(&record)
			archive.References[i].Data, err = proto.Marshal(&record)
			check(t, err)
		}
		source, err := timeline.Parse(key.ID, archive)
		check(t, err)
		part, shown := report.OfSession(source, report.Origin{}, settings)
		whole.Merge(part)
		check(t, p.Add(t.Context(), page.Session{Summary: part.BySession[0], Timeline: shown, Store: l.texts, Key: key, References: archive.References}))
	}
	whole.Finish()
	var html bytes.Buffer
	check(t, p.Write(&html, whole))
	return html.Bytes()
}

// pageOf makes a page of sessions that read a file so many times each. Their text is looked up in from.
func pageOf(t *testing.T, limit int, from func(store.Store) store.Store, reads ...int) []byte {
	t.Helper()
	l := newLive(t, "exact")
	l.texts = from(l.store)
	var sessions []string
	for i, count := range reads {
		var results []client.ToolResult
		for n := range count {
			results = append(results, client.ToolResult{Tool: fmt.Sprint("read", n), Text: listing(1, 2000)})
		}
		sessions = append(sessions, fmt.Sprint("s", i))
		l.send(sessions[i], results...)
	}
	return l.page(limit, sessions...)
}

// These are a session's texts as the scripts read them.
type (
	shownText struct {
		Before, After *shownPane
		Notice        string
		Leads         []shownLead
	}
	shownLead struct {
		Gap          bool
		Source       *int
		Span         []int
		Text, Notice string
	}
	shownPane struct {
		Title, Text string
		Marks       []struct {
			Start, End int
			Kind       string
		}
	}
)

// contextsOn returns those of a page's first session.
func contextsOn(t *testing.T, html []byte) (contexts [][]shownText) {
	t.Helper()
	check(t, json.Unmarshal([]byte(texts(t, html)[0]), &contexts))
	return contexts
}

// slice counts as JavaScript does.
func (p *shownPane) slice(start, end int) string {
	return string(utf16.Decode(utf16.Encode([]rune(p.Text))[start:end]))
}

func (p *shownPane) marked(kind string) (parts []string) {
	for _, m := range p.Marks {
		if m.Kind == kind {
			parts = append(parts, p.slice(m.Start, m.End))
		}
	}
	return parts
}

func TestAFullPageKeepsTheTextThatSavedMostAndSaysSo(t *testing.T) {
	same := func(s store.Store) store.Store { return s }
	roomy := pageOf(t, page.DefaultLimit, same, 2, 1)
	packed := 0
	for _, match := range regexp.MustCompile(`<template[^>]*>([^<]*)<`).FindAllSubmatch(roomy, -1) {
		packed += base64.StdEncoding.DecodedLen(len(match[1]))
	}
	full := pageOf(t, packed-1000, same, 2, 1)
	kept := strings.Join(texts(t, full), "")
	if strings.Count(kept, "shelf 7 holds") != 2 || !bytes.Contains(full, []byte(`id="left-out"`)) || bytes.Contains(roomy, []byte(`id="left-out"`)) {
		t.Errorf("the page kept %d results", strings.Count(kept, "shelf 7 holds"))
	}
}

func TestExpiredTextIsSaidToBe(t *testing.T) {
	html := pageOf(t, page.DefaultLimit, func(store.Store) store.Store { return memstore.New() }, 2)
	if got := texts(t, html)[0]; strings.Count(got, "has expired") != 2 {
		t.Errorf("got %s", got)
	}
}
