package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/store"
)

// These bound what a browser has to lay out, and to unpack at once.
const (
	maxItemBytes    = 1 << 20
	maxSessionBytes = 24 << 20
)

const damagedNotice = "This text is damaged in the store."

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

// The types below are read by page.js.

type contextOutline struct {
	Name  string `json:"name"`
	Chart *chart `json:"chart"`
	Items []item `json:"items"`
}

type item struct {
	Label  string `json:"label"`
	Result bool   `json:"result"`
	In     int64  `json:"before"`
	Out    int64  `json:"after"`
	Remark string `json:"remark"`
}

type itemText struct {
	// Parts make up the text that dedup got. Original is set if that is not how it came.
	Parts    []part `json:"parts"`
	Original string `json:"original,omitempty"`
	Note     string `json:"note,omitempty"`
	Notice   string `json:"notice,omitempty"`
}

type part struct {
	Text   string `json:"text"`
	Marker string `json:"marker,omitempty"`
	// Source is the index of the item that the marker leads to, if that is known.
	Source *int `json:"source,omitempty"`
}

// Add puts a session on the page.
func (p *Page) Add(ctx context.Context, s Session) error {
	r := reader{Session: s, sources: map[string]string{}, room: maxSessionBytes}
	for _, reference := range s.References {
		var span stored.Reference
		if proto.Unmarshal(reference.Data, &span) == nil {
			r.sources[reference.ID] = string(span.GetSourceDigest())
		}
	}
	var outlines []contextOutline
	var texts [][]itemText
	for _, c := range s.Timeline.Contexts {
		items, itemTexts, err := r.read(ctx, c)
		if err != nil {
			return err
		}
		sizes := chartOf(c, cmp.Or(s.ContextLimit, c.Window), s.Summary.Estimate != nil)
		outlines = append(outlines, contextOutline{c.Name, sizes, items})
		texts = append(texts, itemTexts)
	}
	outline, outlineErr := pack(outlines)
	text, textErr := pack(texts)
	p.keep(&packed{s.Summary, outline, text})
	return errors.Join(outlineErr, textErr)
}

type reader struct {
	Session
	// sources has the digest of each marker's source, by the marker's id.
	sources map[string]string
	room    int
}

// read lists a context's results, and the other texts that markers lead to.
func (r *reader) read(ctx context.Context, c *timeline.Context) ([]item, []itemText, error) {
	isSource := map[string]bool{}
	for _, entry := range c.Entries {
		for _, fold := range entry.Reply.GetFolds() {
			isSource[r.sources[fold.GetId()]] = true
		}
	}
	items := []item{}
	texts := []itemText{}
	byDigest := map[string]int{}
	for _, entry := range c.Entries {
		if !timeline.IsResult(entry.Item) && !isSource[string(entry.Digest)] && !isSource[string(entry.Latest.Digest)] {
			continue
		}
		byDigest[string(entry.Digest)] = len(items)
		byDigest[string(entry.Latest.Digest)] = len(items)
		text, err := r.textOf(ctx, entry, byDigest)
		if err != nil {
			return nil, nil, err
		}
		items = append(items, itemOf(entry))
		texts = append(texts, text)
	}
	return items, texts, nil
}

func itemOf(entry *timeline.Entry) item {
	i := item{Label: cmp.Or(entry.Label, "(unnamed)"), In: entry.In, Out: entry.Out}
	switch ibidv1.ItemKind(entry.Kind) {
	case ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT:
		i.Label = "Arguments of " + i.Label
	case ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE:
		i.Label = "The user's message"
	case ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE:
		i.Label = "The model's message"
	default:
		var remarks []string
		for _, stage := range entry.Reply.GetStages() {
			remarks = append(remarks, stage.GetName())
		}
		if reason := report.PassReason(entry); reason != "" {
			remarks = append(remarks, "not folded: "+strings.ReplaceAll(reason, "_", " "))
		}
		if entry.Reply.GetTokensFoldable() > 0 {
			remarks = append(remarks, "the saving is an estimate")
		}
		if entry.Unconfirmed() {
			remarks = append(remarks, "not confirmed as delivered")
		}
		i.Result = true
		i.Remark = strings.Join(remarks, ", ")
	}
	return i
}

func (r *reader) textOf(ctx context.Context, entry *timeline.Entry, byDigest map[string]int) (itemText, error) {
	switch {
	case entry.Secret:
		return itemText{Notice: "This may hold a secret, so it was never stored."}, nil
	case len(entry.Chunks) == 0:
		return itemText{Notice: "This text was not stored. ibid keeps only what is long enough to refer to."}, nil
	}
	addresses := make([]store.Address, len(entry.Chunks))
	for i, address := range entry.Chunks {
		addresses[i] = store.Address(address)
	}
	chunks, err := r.Store.Chunks(ctx, r.Key, addresses)
	switch {
	case errors.Is(err, store.ErrMissing):
		return itemText{Notice: "This text has expired."}, nil
	case errors.Is(err, store.ErrCorrupt):
		return itemText{Notice: damagedNotice}, nil
	case err != nil:
		return itemText{}, err
	}
	text := string(slices.Concat(chunks...))
	original := r.Originals[entry.Item]
	size := len(text) + len(original)
	if size > min(maxItemBytes, r.room) {
		return itemText{Notice: "This text was left out to keep the page small."}, nil
	}
	r.room -= size
	parts, fits := r.partsOf(text, entry.Reply.GetFolds(), byDigest)
	if !fits {
		return itemText{Notice: damagedNotice}, nil
	}
	shown := itemText{Parts: parts, Original: original, Note: string(entry.Reply.GetNote().GetMarker())}
	if original == "" && len(entry.Reply.GetBlockSizes()) > 0 {
		shown.Notice = "ibid stores a result as dedup got it, so both sides show it after the earlier stages."
	}
	return shown, nil
}

// partsOf cuts a text at its folds, and reports whether they fit it.
func (r *reader) partsOf(text string, folds []*stored.Fold, byDigest map[string]int) (parts []part, fits bool) {
	at := 0
	for _, fold := range folds {
		start, end := int(fold.GetStart()), int(fold.GetEnd())
		if start < at || end < start || end > len(text) {
			return nil, false
		}
		folded := part{Text: text[start:end], Marker: string(fold.GetMarker())}
		if source, known := byDigest[r.sources[fold.GetId()]]; known {
			folded.Source = &source
		}
		parts = append(parts, part{Text: text[at:start]}, folded)
		at = end
	}
	return append(parts, part{Text: text[at:]}), true
}
