package pipeline

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
)

// maxMarkers bounds the lookups for one call.
const maxMarkers = 1000

const (
	markerReason = "Not run: the arguments hold the ibid marker with id %s. " +
		"A marker only stands for text, and is in no file. Put that text in its place and call again. " +
		"The " + marker.ExpandTool + " tool returns it, given the id."
	placeholderReason = "Not run: the arguments hold ibid's placeholder for a redacted secret. " +
		"It is in no file, and writing it would destroy the secret. " +
		"Leave that part out, for example by editing only the lines around it."
	noteReason = "Not run: the arguments hold a note that ibid added to a result. " +
		"It is in no file. Leave it out and call again."
)

// guardMarkers keeps a model from writing a marker where its text belongs. file is the
// one that the call names, if any.
func (p *Pipeline) guardMarkers(ctx context.Context, s *scope, call Call, file string) (CallVerdict, error) {
	arguments := string(call.Arguments)
	if marker.HoldsPlaceholder(arguments) {
		return blocked(placeholderReason), nil
	}
	if s.annotates() && strings.Contains(arguments, marker.NoteOpening) {
		return blocked(noteReason), nil
	}
	ids := dedup.MarkerIDs(arguments)
	markers, damaged, err := loadSoundMarkers(ctx, p.store, s.key.Session.Tenant, ids[:min(len(ids), maxMarkers)])
	if len(damaged) > 0 {
		return blocked(fmt.Sprintf(markerReason, damaged[0])), nil
	}
	if err != nil || len(markers) == 0 {
		return CallVerdict{}, err
	}
	// Only in a file's content: in a command, the text would be run.
	restores := s.config.Input.Markers == config.RestoreMarkers && call.CanRewrite && file != ""
	if restores && len(ids) <= maxMarkers {
		allowed := restorable(markers, file)
		parts := p.partRestorer(ctx, allowed)
		restore := func(content string) string { return parts.Replace(p.restoreLines(ctx, content, allowed)) }
		arguments = toolcall.RewriteContent(arguments, restore)
	}
	for _, id := range dedup.MarkerIDs(arguments) {
		if markers[id] != nil {
			return blocked(fmt.Sprintf(markerReason, id)), nil
		}
	}
	if marker.HoldsPlaceholder(arguments) {
		return blocked(placeholderReason), nil
	}
	return CallVerdict{Arguments: []byte(arguments)}, nil
}

// restorable leaves out the lines of a diff if the file is a patch, which needs their signs.
func restorable(markers map[string]*issued, file string) map[string]*issued {
	if !slices.Contains([]string{".patch", ".diff"}, strings.ToLower(path.Ext(file))) {
		return markers
	}
	unsigned := maps.Clone(markers)
	maps.DeleteFunc(unsigned, func(_ string, m *issued) bool { return m.reference.GetSigned() })
	return unsigned
}

// partRestorer puts back the exact text of each marker that stood for part of a line. The marker
// must be copied exactly, since only the escapes of its quotes tell how the text must be escaped.
func (p *Pipeline) partRestorer(ctx context.Context, markers map[string]*issued) *strings.Replacer {
	var pairs []string
	for _, m := range markers {
		if !m.reference.GetInLine() || m.reference.GetBareInDoubt() {
			continue
		}
		text, err := m.rawText(ctx, p.store)
		if err != nil || !utf8.ValidString(text) {
			continue
		}
		for undone := range int(m.reference.GetEscapes()) + 1 {
			pairs = append(pairs, dedup.Unescape(string(m.reference.GetMarker()), undone), dedup.Unescape(text, undone))
		}
	}
	return strings.NewReplacer(pairs...)
}

// restoreLines puts back the bare text of each marker that is a line of its own.
// Any that it cannot restore for sure stays, and blocks the call.
func (p *Pipeline) restoreLines(ctx context.Context, content string, markers map[string]*issued) string {
	var out strings.Builder
	for line := range strings.Lines(content) {
		out.WriteString(p.restoreLine(ctx, line, markers))
	}
	return out.String()
}

func (p *Pipeline) restoreLine(ctx context.Context, line string, markers map[string]*issued) string {
	m := markers[marker.Whole(strings.TrimSpace(line))]
	if m == nil || m.reference.GetInLine() {
		return line
	}
	bare, ok := m.bareText(ctx, p.store)
	if !ok {
		return line
	}
	ending := line[len(strings.TrimRight(line, "\r\n")):]
	isCRLF := strings.Count(bare, "\r\n") >= max(strings.Count(bare, "\n"), 1)
	if ending == "\n" && isCRLF {
		ending = "\r\n"
	}
	return bare + ending
}
