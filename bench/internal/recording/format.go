package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// ErrUnknownFormat means that a file is no recording that this package reads.
var ErrUnknownFormat = errors.New("not a recording in a known format")

// formats is tried in order on each of a file's first records.
var formats = []format{
	{name: "claude-code", within: 2000, claims: isClaudeRow, read: readClaudeCode},
	{name: "claude-code-stream", within: 2000, claims: isClaudeStream, read: readClaudeStream, mixed: true},
	{name: "codex", within: 50, claims: isCodexLine, read: readCodex},
	{name: "gemini-cli", within: 10, claims: isGeminiHeader, read: readGemini},
	{name: "opencode-export", within: 10, claims: isOpenCodeExport, read: readOpenCodeExport, mixed: true},
	{name: "openclaw", within: 10, claims: isOpenClawHeader, read: readPi},
	{name: "pi", within: 10, claims: isPiEntry, read: readPi},
	{name: "openclaw-export", within: 50, claims: isOpenClawTrace, read: readOpenClawTrace, mixed: true},
	{
		name: "openclaw-export", within: 10, claims: isOpenClawBranch, read: readOpenClawBranch,
		refuse: besideOpenClawTrace,
	},
	{name: "hermes-export", within: 10, claims: isHermesExport, read: readHermesExport, mixed: true},
	{name: "hermes-dump", within: 10, claims: isHermesDump, read: readHermesDumps, mixed: true, series: true},
	{name: "nemo-gym", within: 10, claims: isGymRollout, read: readGymRollouts},
	{name: "strands", within: 10, claims: isStrandsSnapshot, read: readStrands, series: true},
	{name: "swe-agent", within: 10, claims: isSWEAgent, read: readSWEAgent},
	{name: "mini-swe-agent", within: 10, claims: isMiniSWEAgent, read: readSWEAgent},
	{name: "openhands", within: 10, claims: isOpenHands, read: readOpenHands},
	{name: "atif", within: 10, claims: isATIF, read: readATIF},
	{name: "sharegpt", within: 10, claims: isShareGPT, read: readShareGPT, mixed: true},
	{name: "messages", within: 10, claims: isMessageList, read: readMessageLists, mixed: true},
	{name: "events", within: 10, claims: isEvent, read: readEvents, mixed: true},
}

// hosts names, for each format that has them, the host whose session ids hold across files. OpenClaw's are pi's.
var hosts = map[string]string{
	"claude-code": "claude-code", "claude-code-stream": "claude-code", "codex": "codex", "gemini-cli": "gemini-cli",
	"opencode-export": "opencode", "opencode-sqlite": "opencode",
	"pi": "pi", "openclaw": "pi", "openclaw-export": "pi", "openclaw-sqlite": "pi",
	"hermes-export": "hermes", "hermes-dump": "hermes", "hermes-sqlite": "hermes",
}

type format struct {
	name string
	// claims knows a record that no other format would hold.
	claims func(object) bool
	// within is how many records it may take for such a one to come.
	within int
	read   reader
	// mixed says that the sessions of one file can take turns.
	mixed bool
	// series says that a file is read together with the earlier ones of its session.
	series bool
	// refuse, if set, says why the file at a path is not to be read.
	refuse func(path string) error
}

// A reader is given a file as it is stored, and its path.
type reader func(r io.Reader, path string) iter.Seq2[event.Event, error]

// detect tells a file's format from its first records.
func detect(r io.Reader) (format, error) {
	why, count := "the file is empty", 0
	for record, err := range jsonl.Read(r) {
		if err != nil {
			return format{}, err
		}
		count++
		var o object
		err = unmarshal(record.Data, &o)
		if count == 1 {
			why = describe(record, o, err)
		}
		undecided := false
		for _, f := range formats {
			if err == nil && count <= f.within && f.claims(o) {
				return f, nil
			}
			undecided = undecided || count < f.within
		}
		// An archive can hold a recording's lines, but is not one.
		if !undecided || why == binary {
			break
		}
	}
	return format{}, fmt.Errorf("%w: %s", ErrUnknownFormat, why)
}

const binary = "the file is binary"

// describe says what a file is, judging by its first record.
func describe(first jsonl.Record, o object, err error) string {
	const shown = 6
	switch {
	case err == nil && len(o) > 0:
		names := slices.Sorted(maps.Keys(o))
		list := make([]string, min(len(names), shown))
		for i := range list {
			list[i] = fmt.Sprintf("%.30q", names[i])
		}
		if len(names) > shown {
			list = append(list, "...")
		}
		return "it is other JSON, with the fields " + strings.Join(list, ", ")
	case err == nil || unmarshal(first.Data, new(any)) == nil:
		return "it is other JSON"
	case first.Data[0] == '{':
		return event.NewLineError(first, err).Error()
	case bytes.IndexByte(first.Data, 0) >= 0 || !utf8.Valid(first.Data):
		return binary
	}
	return "it is text, but not JSON objects"
}
