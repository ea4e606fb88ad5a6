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

	"github.com/ibid/ibid/bench"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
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

func result(session, tool, path, text string) string {
	line, _ := json.Marshal(map[string]any{"session": session, "tool": tool, "call_id": path, "args": map[string]string{"path": path}, "text": text})
	return string(line) + "\n"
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

// pageOf makes a page of sessions that read a file so many times each. Their text is looked up in from.
func pageOf(t *testing.T, limit int, from func(store.Store) store.Store, reads ...int) []byte {
	t.Helper()
	s, p := memstore.New(), page.New(limit)
	settings, err := report.SettingsOf(config.Default())
	check(t, err)
	whole := report.New(settings)
	for i, count := range reads {
		key := store.Session{Tenant: store.DefaultTenant, ID: fmt.Sprint("s", i)}
		c, err := client.New(client.Options{Conn: server.New(s, server.Options{}).Conn(), Profile: "exact"})
		check(t, err)
		for n := range count {
			c.Context(key.ID, "").TransformToolResult(t.Context(), client.ToolResult{Tool: fmt.Sprint("read", n), Text: listing(1, 2000)})
		}
		check(t, c.Close())
		archive, err := s.Read(t.Context(), key)
		check(t, err)
		source, err := timeline.Parse(key.ID, archive)
		check(t, err)
		part, shown := report.OfSession(source, report.Origin{}, settings)
		whole.Merge(part)
		check(t, p.Add(t.Context(), page.Session{Summary: part.BySession[0], Timeline: shown, Store: from(s), Key: key, References: archive.References}))
	}
	whole.Finish()
	var html bytes.Buffer
	check(t, p.Write(&html, whole))
	return html.Bytes()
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
