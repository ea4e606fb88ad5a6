package recording

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/lazy"
)

// ErrNoSession means that a file is a host's own, and that nothing was said in it.
var ErrNoSession = errors.New("the host recorded no conversation in it")

var (
	claudeTranscript = lazy.Regexp(`^(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|agent-[\w-]+)\.jsonl(?:\.gz)?$`)
	claudeSideFile   = lazy.Regexp(`/(?:tool-results/[^/]+|agent-[^/]+\.meta\.json|sessions-index\.json|` +
		`projects/[^/]+/memory/.+\.md)$`)
)

// claudeBookkeeping are the types of row that need not name their session.
var claudeBookkeeping = []string{"summary", "file-history-snapshot", "queue-operation", "fork-context-ref"}

// isClaudeLeftover knows the files that Claude Code keeps beside its transcripts,
// and the transcript of a session that was opened and never used.
func isClaudeLeftover(path string, content io.Reader) bool {
	if claudeSideFile().MatchString(filepath.ToSlash(resolve(path))) {
		return true
	}
	empty := true
	for record, err := range jsonl.Read(content) {
		var row object
		if err != nil || unmarshal(record.Data, &row) != nil || !isClaudeBookkeeping(row) {
			return false
		}
		empty = false
	}
	inProject := filepath.Base(filepath.Dir(filepath.Dir(path))) == "projects" && filepath.Ext(path) == ".jsonl"
	return !empty || inProject || claudeTranscript().MatchString(filepath.Base(path))
}

func isClaudeBookkeeping(row object) bool {
	kind := row.text("type")
	if row.has("message") || kind == "user" || kind == "assistant" {
		return false
	}
	return slices.Contains(claudeBookkeeping, kind) || kind != "" && row.isString("sessionId")
}

// hasAgentFile looks where Claude Code has kept sub-agents' transcripts.
func hasAgentFile(path string, row *claudeRow) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".jsonl")
	for _, folder := range []string{".", filepath.Join(stem, "subagents"), filepath.Join(row.session, "subagents")} {
		name := filepath.Join(folder, "agent-"+row.context+".jsonl")
		file := filepath.Join(filepath.Dir(path), name)
		if filepath.IsLocal(name) && (isRegular(file) || isRegular(file+".gz")) {
			return true
		}
	}
	return false
}
