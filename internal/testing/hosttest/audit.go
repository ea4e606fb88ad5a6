//go:build unix

package hosttest

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/replay/audit"
	"github.com/ibid/ibid/internal/text/marker"
)

// audit checks that each marker expands, and that its text is in the first request
// that has the marker, or in every one if the host restores orphans. It also checks
// that ibid changed nothing that was sent, except in the request that lost a source.
func (s *Scene) audit() {
	texts := map[string]string{}
	orphans := map[*Request][]string{}
	for number, request := range s.Requests() {
		shown, ids := contentsOf(request)
		for _, id := range ids {
			seen := s.expandOnce(texts, id)
			if shown.HasPart(texts[id]) {
				continue
			}
			orphans[request] = append(orphans[request], id)
			mustHaveText := !seen || s.Traits().RestoresOrphans && !request.Side
			if mustHaveText && !s.AllowOrphans {
				s.T.Errorf("request %d has marker %s without its text:\n%.300s", number, id, texts[id])
			}
		}
		if request.Fault != "" {
			s.T.Errorf("request %d voids the model's thinking: %s", number, request.Fault)
		}
		for _, id := range orphans[request.Previous] {
			if !slices.Contains(ids, id) && restores(request, id, texts[id]) {
				s.T.Errorf("request %d restores marker %s, whose source an earlier request lost", number, id)
			}
		}
	}
}

// expandOnce adds a marker's text to texts, and reports whether it was there already.
func (s *Scene) expandOnce(texts map[string]string, id string) (seen bool) {
	_, seen = texts[id]
	if !seen {
		texts[id] = strings.TrimSuffix(s.Ibid(s.T, "expand", id), "\n")
	}
	return seen
}

// contentsOf returns all that a request shows the model, and the ids of its folds and gaps.
func contentsOf(request *Request) (shown *audit.Context, ids []string) {
	shown = &audit.Context{}
	for _, item := range request.Items {
		shown.Show(item.Text)
		if item.Role == RoleResult && !marker.Retires(item.Text) {
			ids = append(ids, dedup.MarkerIDs(item.Text)...)
		}
	}
	return shown, ids
}

// restores reports whether a result that had the marker in the previous request has its text.
func restores(request *Request, id, text string) bool {
	var shown audit.Context
	for _, before := range request.Previous.Items {
		if before.Role == RoleResult && slices.Contains(dedup.MarkerIDs(before.Text), id) {
			after, _ := request.Result(&Call{ID: before.CallID})
			shown.Show(after.Text)
		}
	}
	return shown.HasPart(text)
}
