package simulation

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

var (
	note     = regexp.MustCompile(`,"ibid_note":"\[ibid note: [\d,]+ used\]"|\[ibid note: [\d,]+ used\]$`)
	markerID = regexp.MustCompile(`\[ibid (\d+): `)
)

func markerIDs(text string) (ids []string) {
	for _, match := range markerID.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// checkStages compares the input with filtered, the text that dedup got.
func (w *world) checkStages(t *rapid.T, c call, input, filtered string, response *ibidv1.TransformToolResultResponse) {
	acted, unannotated := map[string]bool{}, response.TokensIn
	for _, stage := range response.Stages {
		if acted[stage.Stage], w.happened[stage.Stage] = true, true; stage.Stage != "annotate" {
			unannotated = stage.TokensOut
		}
	}
	if unannotated > response.TokensIn || !acted["annotate"] && unannotated != response.TokensOut {
		t.Fatalf("%d tokens became %d through %v", response.TokensIn, response.TokensOut, response.Stages)
	}
	for _, reference := range response.References {
		if filtered[reference.Start:reference.End] != string(reference.Text) {
			t.Fatalf("%s does not stand at %d", reference.Marker, reference.Start)
		}
	}
	file, shown := fileIn(t, c, input), fileIn(t, c, filtered)
	switch {
	case acted["lean"]:
		w.checkGaps(t, file, shown)
		if acted["dedup"] {
			w.happened["fold beside a gap"] = true
		}
	case acted["tidy"] && shown != file, !acted["tidy"] && filtered != input:
		t.Fatalf("swapping markers for texts gives\n%s\nwant\n%s", filtered, input)
	}
}

// checkGaps wants each gap to be a part of the file, and each line shown or in a gap.
func (w *world) checkGaps(t *rapid.T, file, shown string) {
	for _, id := range markerIDs(shown) {
		response, err := w.observer().Expand(t.Context(), &ibidv1.ExpandRequest{Id: id})
		must(t, err)
		lines := bareLines(strings.TrimSuffix(string(response.Text), "\n"))
		if !strings.Contains(file, lines) {
			t.Fatalf("gap %s expands to\n%s\nwhich is not in\n%s", id, response.Text, file)
		}
		w.markers, shown = append(w.markers, marker{id: id, text: string(response.Text), gap: true}), shown+lines
	}
	available := strings.Split(shown, "\n")
	for line := range strings.SplitSeq(file, "\n") {
		if strings.TrimSpace(line) != "" && !slices.Contains(available, line) {
			t.Fatalf("%q is neither shown nor in a gap:\n%s", line, shown)
		}
	}
}

// fileIn returns the bare lines in a result.
func fileIn(t *rapid.T, c call, text string) string {
	if c.InJSON {
		var envelope struct{ File struct{ Content string } }
		must(t, json.Unmarshal([]byte(text), &envelope))
		text = envelope.File.Content
	}
	return bareLines(text)
}
