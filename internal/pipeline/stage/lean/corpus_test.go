package lean_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/internal/pipeline/stage/tidy"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/testing/corpus"
	"github.com/ibid/ibid/store/memstore"
)

var exitStatus = regexp.MustCompile(`(?i)(exit(ed with)?[ _](code|status)|<returncode>)\W{0,4}\d+`)

// Each result is a session of its own, so that the model has nothing else to go by.
func TestCorpusKeepsStatusesAndExpands(t *testing.T) {
	settings := config.Default()
	settings.Profile = config.Lean
	statuses, gaps := 0, 0
	for path, e := range corpus.Results(t) {
		text, expansions := throughPipeline(t, settings, e)
		shown := exitStatus.FindAllString(text, -1)
		for _, status := range exitStatus.FindAllString(e.Text, -1) {
			same := func(s string) bool { return strings.ReplaceAll(s, " ", "") == strings.ReplaceAll(status, " ", "") }
			if statuses++; !slices.ContainsFunc(shown, same) {
				t.Errorf("%s, call %s: lost %q", path, e.CallID, status)
			}
		}
		gaps += len(expansions)
		if line, ok := lostLine(e, text, expansions); ok {
			t.Errorf("%s, call %s: %.80q is neither shown nor in an expansion", path, e.CallID, line)
		}
	}
	if t.Logf("%d exit statuses, %d markers", statuses, gaps); statuses == 0 || gaps == 0 {
		t.Error("nothing was checked")
	}
}

func throughPipeline(t *testing.T, settings *config.Config, e event.Event) (text string, expansions []string) {
	p := rpc.Service{Pipeline: pipeline.New(memstore.New(), time.Now, func() *config.Config { return settings })}
	reply, err := p.TransformToolResult(t.Context(), &ibidv1.TransformToolResultRequest{
		Session: "s", Tool: e.Tool, Arguments: e.Args, IsError: e.IsError,
		Content: []*ibidv1.Block{{Kind: &ibidv1.Block_Text{Text: []byte(e.Text)}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(reply.GetContent()) == 0 {
		return e.Text, nil
	}
	text = string(reply.GetContent()[0].GetText())
	for _, id := range dedup.MarkerIDs(text) {
		expanded, err := p.Expand(t.Context(), &ibidv1.ExpandRequest{Id: id})
		if err != nil {
			t.Fatal(err)
		}
		expansions = append(expansions, string(expanded.GetText()))
	}
	// A fold may stand for a part of a line, which is whole again only with the text in its place.
	for _, fold := range reply.GetReferences() {
		text = strings.Replace(text, string(fold.GetMarker()), string(fold.GetText()), 1)
	}
	return text, expansions
}

// lostLine finds a line of what lean got that the model cannot have back.
func lostLine(e event.Event, text string, expansions []string) (string, bool) {
	if len(expansions) == 0 {
		return "", false
	}
	decoded := func(text string) string { return dedup.Unescape(text, 2) }
	expanded := strings.Join(expansions, "\n")
	available := text + decoded(text) + expanded + decoded(expanded) + dedup.Unescape(expanded, 1)
	source := tidy.Apply(tidy.Result{Output: toolcall.Expect(e.Tool, e.Args), Text: e.Text})
	original := decoded(e.Text)
	for line := range strings.FieldsFuncSeq(decoded(source), func(r rune) bool { return strings.ContainsRune("\n\"{}[]", r) }) {
		// A line that tidy wrote is absent where tidy did not pay.
		if !strings.Contains(available, line) && strings.Contains(original, line) {
			return line, true
		}
	}
	return "", false
}
