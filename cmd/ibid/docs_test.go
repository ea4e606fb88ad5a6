package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/config"
)

func blocksOf(t *testing.T, page, language string) (blocks []string) {
	text, err := os.ReadFile(filepath.Join("../..", page))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// Those that build, test or need a host are left to CI, where readmetest runs them as they stand.
func TestTheReadmesCommandsWorkAndGiveItsExample(t *testing.T) {
	s := newShell(t)
	logs := filepath.Join(s.home, ".claude", "projects", "demo")
	session, _ := os.ReadFile(example)
	if os.MkdirAll(logs, 0o700) != nil || os.WriteFile(filepath.Join(logs, "session.jsonl"), session, 0o600) != nil {
		t.Fatal("cannot write a session for --mine to find")
	}
	sample, _ := filepath.Abs(example)
	inTest := strings.NewReplacer("go run ./cmd/ibid", "ibid", "examples/scripted-session.jsonl", sample,
		"ibid install", "ibid install --yes", "--all", "--all --yes")
	outputs := map[string]string{}
	for line := range strings.Lines(strings.Join(blocksOf(t, "README.md", "sh"), "")) {
		line, _, _ = strings.Cut(inTest.Replace(line), "#")
		words := strings.Fields(line)
		if words[0] != "ibid" || words[1] == "run" {
			continue
		}
		command := s.command(words[1:]...)
		command.Dir, command.Env = s.home, append(command.Env, "PATH=/usr/bin:/bin")
		out, err := command.CombinedOutput()
		if outputs[words[1]] = string(out); err != nil || len(out) == 0 {
			t.Errorf("%s: %v\n%s", line, err, out)
		}
	}
	anyID := regexp.MustCompile(`\d{12}`)
	_, after, _ := strings.Cut(blocksOf(t, "README.md", "text")[0], "after, 215 tokens\n")
	got := answers(t, outputs["transform"], 12)[3]
	after, _, _ = strings.Cut(after, "   ... ")
	if after == "" || !strings.HasPrefix(anyID.ReplaceAllString(got.Text, ""), anyID.ReplaceAllString(after, "")) || got.TokensIn != 1222 || got.TokensOut != 215 {
		t.Errorf("the README's example is now %+v", got)
	}
}

func TestTheDocumentedSettingsAreTheDefaults(t *testing.T) {
	for i, block := range blocksOf(t, "docs/config.md", "toml") {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(block), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded := config.Load(path)
		if len(loaded.Problems) > 0 {
			t.Error(loaded.Problems)
		}
		for at, setting := range config.Default().Settings() {
			got := loaded.Settings()[at]
			if unset := setting.Value == "[]" || setting.Value == "''"; i == 0 && (got.Value != setting.Value || got.From == "default" && !unset) {
				t.Errorf("%s defaults to %s, and the docs give %+v", setting.Key, setting.Value, got)
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md", "../../CONTRIBUTING.md") {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`).FindAllSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
