package main

import (
	"fmt"

	"github.com/ibid/ibid/internal/report"
)

const unmeasured = "Too few recordings"

// hosts is the README's table.
func (r *reports) hosts() string {
	claude, claudeRetiring := expectations(&r.claudeCode)
	if all := bySeries(&r.claudeCode); len(all) > 0 {
		newest := all[len(all)-1]
		claude += fmt.Sprintf(". **In version %s, %s**", newest.name, newest.saved())
	}
	codex, codexRetiring := expectations(&r.codex)
	return markdown([][]string{
		{"Host", "Set-up", "Saving", "With retiring"},
		{"[Codex](docs/codex.md)", "`ibid run -- codex`", codex, codexRetiring},
		{"[Claude Code](docs/claude-code.md)", "`ibid install claude-code`", claude, claudeRetiring},
		{"[Gemini CLI](docs/gemini.md)", "`ibid run -- gemini`", unmeasured, ""},
		{"[OpenCode](docs/opencode.md)", "`ibid install opencode`", unmeasured, ""},
		{"[pi](docs/pi.md)", "`ibid install pi`", unmeasured, ""},
		{"[Hermes](docs/hermes.md)", "`ibid install hermes`", unmeasured, ""},
		{"[OpenClaw](docs/openclaw.md)", "`ibid install openclaw`", unmeasured, "Not possible"},
		{
			"[Strands](docs/strands.md), LangChain, OpenAI Agents SDK, Vercel's AI SDK",
			"The [Python](docs/python.md) or [npm](docs/typescript.md) package", unmeasured, "",
		},
	})
}

// expectations words the default profile's saving, without retiring and with it.
func expectations(host *report.Report) (plain, retiring string) {
	for _, m := range host.Comparison {
		words := fmt.Sprintf("%s; the median session %s", percent(m.Figures.Cost.Saved), percent(m.MedianSaved))
		switch m.Name {
		case host.Profile:
			plain = words
		case host.Profile + report.WithRetiring:
			retiring = words
		}
	}
	return plain, retiring
}
