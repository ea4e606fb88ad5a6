package page

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/store"
)

// These bound what a browser has to lay out, and to unpack at once.
const (
	maxItemBytes    = 1 << 20
	maxSessionBytes = 24 << 20
)

const (
	damagedNotice = "This text is damaged in the store."
	tooLongNotice = "This text was left out to keep the page small."
	// cutWords stand where a host cut a result.
	cutWords = "… the host cut the text here …"
)

type itemText struct {
	// Before is nil if the text was not changed, and After if it cannot be shown.
	Before *pane `json:"before,omitempty"`
	After  *pane `json:"after,omitempty"`
	// Leads has one for each marker in After.
	Leads  []lead `json:"leads,omitempty"`
	Notice string `json:"notice,omitempty"`

	// stored is the text that dedup got.
	stored string
	// place turns an offset in the delivered text into one in After. It is nil if that text cannot be made again.
	place func(offset int) int
}

// reference is a marker's record, and the chunks that hold its text.
type reference struct {
	*stored.Reference
	chunks []store.Address
}

type reader struct {
	Session
	references map[string]reference
	room       int
}

func newReader(s Session) *reader {
	r := &reader{Session: s, references: map[string]reference{}, room: maxSessionBytes}
	for _, kept := range s.References {
		record := &stored.Reference{}
		if proto.Unmarshal(kept.Data, record) == nil {
			r.references[kept.ID] = reference{record, kept.Chunks}
		}
	}
	return r
}

// read returns the text of each form. A marker can be led to its source only once all are known.
func (r *reader) read(ctx context.Context, all forms) ([]itemText, error) {
	texts := make([]itemText, len(all.shown))
	for i, f := range all.shown {
		text, err := r.textOf(ctx, f)
		if err != nil {
			return nil, err
		}
		texts[i] = text
	}
	for i := range texts {
		if err := r.addLeads(ctx, all, texts, i); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (r *reader) textOf(ctx context.Context, f form) (itemText, error) {
	switch {
	case f.Secret:
		return itemText{Notice: "This may hold a secret, so it was never stored."}, nil
	case len(f.Chunks) == 0:
		return itemText{Notice: "This text was not stored. ibid keeps only what is long enough to refer to."}, nil
	}
	addresses := make([]store.Address, len(f.Chunks))
	for i, address := range f.Chunks {
		addresses[i] = store.Address(address)
	}
	text, notice, err := r.load(ctx, addresses)
	if notice != "" || err != nil {
		return itemText{Notice: notice}, err
	}
	if !r.takeRoom(len(text) + len(r.Originals[f.Item])) {
		return itemText{Notice: tooLongNotice}, nil
	}
	if !foldsFit(f.Reply, text) {
		return itemText{Notice: damagedNotice}, nil
	}
	shown := deliveredText(f, text)
	err = r.addBefore(ctx, f, &shown)
	return shown, err
}

// load returns a text, or else a notice of why the store no longer has it.
func (r *reader) load(ctx context.Context, addresses []store.Address) (text, notice string, err error) {
	chunks, err := r.Store.Chunks(ctx, r.Key, addresses)
	switch {
	case errors.Is(err, store.ErrMissing):
		return "", "This text has expired.", nil
	case errors.Is(err, store.ErrCorrupt):
		return "", damagedNotice, nil
	}
	return string(slices.Concat(chunks...)), "", err
}

func (r *reader) takeRoom(size int) bool {
	if size > min(maxItemBytes, r.room) {
		return false
	}
	r.room -= size
	return true
}

func foldsFit(reply *stored.Reply, text string) bool {
	done := 0
	for _, fold := range reply.GetFolds() {
		s := spanOfFold(fold)
		if s.start < done || !s.fits(text) {
			return false
		}
		done = s.end
	}
	return spanOfFold(reply.GetNote()).fits(text)
}

func spanOfFold(fold *stored.Fold) span { return span{int(fold.GetStart()), int(fold.GetEnd())} }

// deliveredText shows a stored text as the model got it.
func deliveredText(f form, text string) itemText {
	delivered, fits := pipeline.AsDelivered(text, f.Reply)
	if !fits {
		return itemText{Notice: damagedNotice}
	}
	shown := itemText{stored: text, After: &pane{text: delivered}, place: func(offset int) int { return offset }}
	digest := sha256.Sum256([]byte(delivered))
	switch {
	case !bytes.HasPrefix(digest[:], f.Digest):
		// The record of how it was folded has expired.
		shown.After.title, shown.place = "As stored", nil
		return shown
	case f.Kind == int32(ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT):
		shown.After, shown.place = readableArguments(delivered)
	case f.Reply.GetCut() != nil:
		shown.After, shown.place = withCutExplained(delivered)
	}
	shown.After.title = deliveredTitle(f)
	return shown
}

func deliveredTitle(f form) string {
	tokens := terminal.Number(int64(f.Tokens))
	if foldable := f.Reply.GetTokensFoldable(); foldable > 0 {
		left := terminal.Number(int64(f.Tokens) - int64(foldable))
		return fmt.Sprintf("As delivered: %s tokens. Folding would have left an estimated %s.", tokens, left)
	}
	if len(f.Reply.GetStages()) > 0 {
		return "After: " + tokens + " tokens"
	}
	return "As delivered: " + tokens + " tokens"
}

// withCutExplained puts words in the place of the sign that the pipeline keeps for a cut.
func withCutExplained(delivered string) (*pane, func(int) int) {
	head, tail, _ := strings.Cut(delivered, marker.Cut)
	cut := mark{span{len(head), len(head) + len(cutWords)}, cutMark}
	return &pane{text: head + cutWords + tail, marks: []mark{cut}}, func(offset int) int {
		if offset <= len(head) {
			return offset
		}
		return offset - len(marker.Cut) + len(cutWords)
	}
}
