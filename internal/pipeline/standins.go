package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/retire"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// errTextMissing means that an orphan could not get its text back.
var errTextMissing = errors.New("a text is not at hand")

// standin is what a batch sends for one held item: its marker, or the item with the text of its orphans.
type standin struct {
	index     int
	blocks    blocks
	tokens    int
	retired   bool
	markerIDs []string

	// reference is set for a new marker, which has this id and stands for this text.
	reference *stored.Reference
	id, text  string
}

// batchDraft is a batch in the making. It has changed nothing yet.
type batchDraft struct {
	*departure
	markers map[string]*issued
	// gone has the digests of the texts that are retired so far.
	gone       map[string]bool
	introduced bool
}

// draftBatch retires each held item that goes. A marker whose source goes is retired with its own
// result if that is old, and otherwise gets its text back. earlier has standins to use again, by
// index. There are none if a marker would be left without its source.
func (d *departure) draftBatch(
	ctx context.Context, goes, isOld func(index int) bool, earlier map[int]standin,
) ([]standin, error) {
	draft := batchDraft{departure: d, markers: map[string]*issued{}, gone: map[string]bool{}}
	markers, err := renewMarkers(ctx, d.txn)
	if err != nil {
		return nil, err
	}
	for _, m := range markers {
		draft.markers[m.ID] = m
	}
	var standins []standin
	for index, item := range d.txn.ledger.Held() {
		hasOrphans := index >= d.first && slices.ContainsFunc(item.MarkerIds, draft.isOrphan)
		s, isMade := earlier[index]
		if !isMade && (goes(index) || hasOrphans && isOld(index) && mayRetire(item)) {
			s, isMade, err = draft.retire(ctx, index, item)
		}
		if !isMade && hasOrphans && err == nil {
			s, err = draft.restore(ctx, index, item)
			isMade = true
		}
		switch {
		case errors.Is(err, errTextMissing):
			return nil, nil
		case err != nil:
			return nil, err
		case isMade:
			standins = append(standins, s)
			draft.noteGone(s, item)
		}
	}
	return standins, nil
}

func (b *batchDraft) noteGone(s standin, item *ledger.Item) {
	if !s.retired {
		return
	}
	b.gone[string(item.Digest)] = true
	for _, digest := range item.Origin.GetFormerDigests() {
		b.gone[string(digest)] = true
	}
}

func (b *batchDraft) isOrphan(id string) bool {
	m := b.markers[id]
	return m != nil && !m.isGap() && m.hasSourceIn(b.gone)
}

func (b *batchDraft) isFold(id string) bool { return b.markers[id] != nil && !b.markers[id].isGap() }

// withTexts returns a held item with the text of the markers that match, and the ids of its other markers.
func (b *batchDraft) withTexts(
	ctx context.Context, index int, item *ledger.Item, matches func(id string) bool,
) (content blocks, others []string, err error) {
	content, err = b.read(ctx, index)
	if err != nil {
		return nil, nil, err
	}
	if content == nil {
		return nil, nil, errTextMissing
	}
	content = slices.Clone(content)
	for _, id := range item.MarkerIds {
		if !matches(id) {
			others = append(others, id)
			continue
		}
		ok, err := putBack(ctx, b.txn, content, b.markers[id])
		if err != nil {
			return nil, nil, err
		}
		if !ok {
			return nil, nil, errTextMissing
		}
	}
	// A marker's text may have been stored before redaction was switched on.
	return b.scope.redactor.Blocks(content), others, nil
}

func (b *batchDraft) restore(ctx context.Context, index int, item *ledger.Item) (standin, error) {
	content, others, err := b.withTexts(ctx, index, item, b.isOrphan)
	return standin{index: index, blocks: content, markerIDs: others, tokens: b.scope.counter.Count(content.joined())}, err
}

// retire reports false for a result whose text is not at hand, or of which too much must stay.
func (b *batchDraft) retire(ctx context.Context, index int, item *ledger.Item) (standin, bool, error) {
	content, gaps, err := b.withTexts(ctx, index, item, b.isFold)
	if errors.Is(err, errTextMissing) {
		return standin{}, false, nil
	}
	if err != nil {
		return standin{}, false, err
	}
	s := standin{index: index, retired: true, id: b.txn.newMarkerID(), text: content.joined()}
	result := retire.Result{
		Label: item.Label, Text: s.text, Tokens: int(item.Tokens), Failed: item.Retirable.GetIsError(),
		HasGaps: len(gaps) > 0, Prefixes: prefixesOf(item.Item),
	}
	if len(item.MarkerIds) > 0 {
		result.Tokens = b.scope.counter.Count(s.text)
	}
	introduction := marker.RetiredIntroduction
	if b.introduced {
		introduction = marker.NoIntroduction
	}
	retired := retire.Retire(result, s.id, introduction)
	retired.Text = b.wayBack.Replace(retired.Text, s.id)
	// Its quote may read as a secret, and must not change in a later request.
	s.blocks = b.scope.redactor.Blocks(retired.Blocks(len(content)))
	s.tokens = b.scope.counter.Count(s.blocks.joined())
	if 2*s.tokens > result.Tokens || !strings.Contains(retired.Text, s.id) {
		return standin{}, false, nil
	}
	b.introduced = true
	// Lean's markers are within the retired text, and must last as long.
	s.markerIDs = append([]string{s.id}, gaps...)
	s.reference = &stored.Reference{
		Length: uint32(len(s.text)), Marker: []byte(b.wayBack.Replace(retired.Marker, s.id)), Retired: true,
		Encoding: b.scope.counter.Name(), Untrusted: item.Retirable.GetUntrusted() || dedup.Fenced(s.text),
		FirstLine: uint32(retired.FirstLine), HasGutter: retired.FirstLine > 0, LinesAreEscaped: retired.LinesAreEscaped,
	}
	return s, true, nil
}
