package page

import (
	"cmp"
	"context"
	"errors"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/store"
)

// Session is what the page shows of one session.
type Session struct {
	Summary  *report.Session
	Timeline *timeline.Session
	// Store holds its text under Key.
	Store      store.Store
	Key        store.Session
	References []store.Reference
	// ContextLimit is the user's limit on a context's fill, or zero.
	ContextLimit int64
	// Originals has results as they came, where a stage changed them before they were stored.
	Originals map[*stored.Item]string
}

// The types with JSON names in this package are read by the scripts, and assets/data.js repeats them.

type contextOutline struct {
	Name  string `json:"name"`
	Chart *chart `json:"chart"`
	Items []item `json:"items"`
}

type item struct {
	Label string `json:"label"`
	// Listed is false for a text that is there only as a source.
	Listed bool     `json:"listed"`
	In     int64    `json:"before"`
	Out    int64    `json:"after"`
	Remark string   `json:"remark"`
	Groups []string `json:"groups,omitempty"`
}

// Add puts a session on the page.
func (p *Page) Add(ctx context.Context, s Session) error {
	r := newReader(s)
	var outlines []contextOutline
	var texts [][]itemText
	for _, c := range s.Timeline.Contexts {
		forms := formsOf(c, r.references)
		itemTexts, err := r.read(ctx, forms)
		if err != nil {
			return err
		}
		items := make([]item, len(forms.shown))
		for i, f := range forms.shown {
			items[i] = itemOf(f)
		}
		sizes := chartOf(c, cmp.Or(s.ContextLimit, c.Window), s.Summary.Estimate != nil)
		outlines = append(outlines, contextOutline{c.Name, sizes, items})
		texts = append(texts, itemTexts)
	}
	outline, outlineErr := pack(outlines)
	text, textErr := pack(texts)
	p.keep(&packed{session: s.Summary, groups: groupsOfSession(s), outline: outline, text: text})
	return errors.Join(outlineErr, textErr)
}

func itemOf(f form) item {
	i := item{Label: cmp.Or(f.entry.Label, unnamed), In: f.entry.In, Out: f.entry.Out, Listed: f.isListed()}
	switch ibidv1.ItemKind(f.Kind) {
	case ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT:
		i.Label = "Arguments of " + i.Label
	case ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE:
		i.Label = "The user's message"
	case ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE:
		i.Label = "The model's message"
	default:
		i.Remark = remarkOn(f.entry)
		i.Groups = groupsOfResult(f.entry)
	}
	if f.Item != f.entry.Item {
		i.Remark = "as the host showed it later"
	}
	return i
}

func remarkOn(entry *timeline.Entry) string {
	var remarks []string
	for _, stage := range entry.Reply.GetStages() {
		remarks = append(remarks, stage.GetName())
	}
	if reason := reasonOf(entry); reason != "" {
		remarks = append(remarks, "not folded: "+reason)
	}
	if entry.Unconfirmed() {
		remarks = append(remarks, "not confirmed as delivered")
	}
	return strings.Join(remarks, ", ")
}

func reasonOf(entry *timeline.Entry) string {
	return strings.ReplaceAll(report.PassReason(entry), "_", " ")
}
