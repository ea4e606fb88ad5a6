package simulation

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store"
)

const markerPrefix = "[ibid "

// checkReply returns the text that the host is to deliver.
func (w *world) checkReply(t *rapid.T, r *reader, c call, request *ibidv1.TransformToolResultRequest, response *ibidv1.TransformToolResultResponse) string {
	input := string(request.Content[0].GetText())
	output := input
	if len(response.Content) > 0 {
		output = string(response.Content[0].GetText())
	}
	if (len(response.References) == 0) == (response.PassReason == ibidv1.PassReason_PASS_REASON_UNSPECIFIED) {
		t.Fatalf("%d references with the reason %v", len(response.References), response.PassReason)
	}
	if r.justFolded(c, input) {
		if w.happened["asked again"] = true; len(markerIDs(output)) > 0 {
			t.Fatalf("asking again got\n%s", output)
		}
	}
	if c.InJSON && !json.Valid([]byte(output)) {
		t.Fatalf("no longer JSON:\n%s", output)
	}
	restored := note.ReplaceAllString(output, "")
	if !strings.HasSuffix(input, "\n") {
		restored = strings.TrimSuffix(restored, "\n")
	}
	for _, reference := range response.References {
		m := w.noteMarker(t, c, reference)
		if strings.Contains(m.raw, markerPrefix) {
			t.Fatalf("a marker stands for another:\n%s", m.raw)
		}
		// A source within the result itself must survive the host's cut too.
		if !r.has(m, strings.Join(applyCap(number(output, response.FirstLine), request.SizeCap), cutNotice)) {
			t.Fatalf("%s does not have the text of %s:\n%s", r.name, reference.Marker, m.text)
		}
		restored = strings.Replace(restored, string(reference.Marker), m.raw, 1)
	}
	w.checkStages(t, c, input, restored, response)
	if c.HostCount {
		checkLineNumbers(t, number(input, request.FirstLine), number(output, response.FirstLine))
	}

	in := w.count(applyCap(number(input, request.FirstLine), request.SizeCap))
	out := w.count(applyCap(number(output, response.FirstLine), request.SizeCap))
	if int(response.TokensIn) != in || int(response.TokensOut) != out {
		t.Fatalf("reported %d -> %d tokens, counted %d -> %d", response.TokensIn, response.TokensOut, in, out)
	}
	checkBudget(t, response.Budget, r.fill()+out, w.spent-in+out)
	return output
}

func (w *world) noteMarker(t *rapid.T, c call, reference *ibidv1.Reference) marker {
	raw := string(reference.Text)
	m := marker{id: reference.Id, raw: raw, text: raw, inLine: c.Hits > 0}
	if c.InJSON && reference.Marker[0] != '"' {
		must(t, json.Unmarshal([]byte(`"`+raw+`"`), &m.text))
	}
	if !strings.Contains(string(reference.Marker), markerPrefix+m.id+": ") ||
		slices.ContainsFunc(w.markers, func(other marker) bool { return other.id == m.id }) {
		t.Fatalf("%s does not carry a new id %s", reference.Marker, m.id)
	}
	w.markers = append(w.markers, m)
	w.happened["fold"] = true
	if m.inLine && !strings.HasPrefix(m.text, layouts[c.Hits-1][:3]) {
		w.happened["fold inside a line"] = true
	}
	if c.InJSON {
		w.happened["fold in JSON"] = true
	} else if c.HostCount {
		w.happened["fold under host numbers"] = true
	}
	return m
}

func checkLineNumbers(t *rapid.T, unfolded, folded string) {
	truth := strings.Split(unfolded, "\n")
	for line := range strings.SplitSeq(folded, "\n") {
		if _, text, _ := strings.Cut(line, "\t"); text != "" && !strings.HasPrefix(text, markerPrefix) && !slices.Contains(truth, line) {
			t.Fatalf("the host misnumbers %q", line)
		}
	}
}

func checkBudget(t *rapid.T, budget *ibidv1.Budget, fill, spent int) {
	if int(budget.FillTokens) != fill || int(budget.SpentTokens) != spent {
		t.Fatalf("budget %v, want fill %d and spent %d", budget, fill, spent)
	}
}

// checkReport wants every marker in the history to have its text or be an orphan.
func (w *world) checkReport(t *rapid.T, r *reader, response *ibidv1.ReportContextResponse) {
	if len(response.Wanted) > 0 {
		t.Fatalf("texts %v are wanted twice", response.Wanted)
	}
	checkBudget(t, response.Budget, r.fill(), w.spent)
	for _, m := range w.markers {
		shown := slices.ContainsFunc(r.history, func(e *entry) bool { return strings.Contains(e.text, markerPrefix+m.id) })
		at := slices.IndexFunc(response.Orphans, func(orphan *ibidv1.Orphan) bool { return orphan.Id == m.id })
		switch {
		case at >= 0 && (!shown || m.gap || string(response.Orphans[at].Text) != m.raw):
			t.Fatalf("orphan %v, want only a marker that is shown, with\n%s", response.Orphans[at], m.raw)
		case at >= 0:
			w.happened["orphan"] = true
		case shown && !m.gap && !r.has(m):
			t.Fatalf("marker %s is no orphan, but %s has lost\n%s", m.id, r.name, m.text)
		}
	}
}

// unrecorded keeps checking from counting as expanding, which would stop all folding.
type unrecorded struct{ store.Store }

func (unrecorded) Commit(_ context.Context, c store.Commit) (store.Version, error) {
	return c.After, nil
}

func (unrecorded) Touch(context.Context, string, []string, time.Time) error { return nil }

func (w *world) observer() rpc.Service {
	return rpc.Service{Pipeline: pipeline.New(unrecorded{w.store}, w.now, w.current)}
}

func (w *world) checkEveryMarkerExpands(t *rapid.T) {
	observer := w.observer()
	for _, m := range w.markers {
		checkExpands(t, observer, m)
	}
}

func checkExpands(t *rapid.T, p rpc.Service, m marker) {
	response, err := p.Expand(t.Context(), &ibidv1.ExpandRequest{Id: m.id})
	must(t, err)
	if string(response.Text) != m.text {
		t.Fatalf("%s expands to\n%s\nwant\n%s", m.id, response.Text, m.text)
	}
}
