//go:build unix

package hosttest

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/replay/audit"
)

// audit checks that each marker expands, and that its text is in the first request
// that has the marker, or in every one if the host restores orphans. It also checks
// that ibid changed nothing that was sent, except in the request that lost a source.
func (s *Scene) audit() {
	texts := map[string]string{}
	orphans := map[*Request][]string{}
	for number, request := range s.Requests() {
		var shown audit.Context
		var ids []string
		for _, item := range request.Items {
			shown.Show(item.Text)
			if item.Role == RoleResult {
				ids = append(ids, dedup.MarkerIDs(item.Text)...)
			}
		}
		for _, id := range ids {
			_, seen := texts[id]
			if !seen {
				texts[id] = strings.TrimSuffix(s.Ibid(s.T, "expand", id), "\n")
			}
			if shown.Has(texts[id]) {
				continue
			}
			orphans[request] = append(orphans[request], id)
			if !s.AllowOrphans && (!seen || s.Traits().RestoresOrphans && !request.Side) {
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

// restores reports whether a result that had the marker in the previous request has its text.
func restores(request *Request, id, text string) bool {
	var shown audit.Context
	for _, before := range request.Previous.Items {
		if before.Role == RoleResult && slices.Contains(dedup.MarkerIDs(before.Text), id) {
			after, _ := request.Result(&Call{ID: before.CallID})
			shown.Show(after.Text)
		}
	}
	return shown.Has(text)
}
