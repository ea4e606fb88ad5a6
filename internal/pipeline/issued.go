package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/store"
)

// touchInterval keeps a marker that is reported on every call from being written
// on every call. Retention must allow this much on top.
const touchInterval = time.Hour

// issued is a marker as the store has it, with its reference decoded.
type issued struct {
	store.Reference
	reference *stored.Reference
}

// referenceOf returns a span as the store keeps it, with its offset in the span's block.
func referenceOf(span marker.Span, encoding string, untrusted bool) *stored.Reference {
	return &stored.Reference{
		Offset: uint32(span.Start), Length: uint32(span.End - span.Start), Escapes: uint32(span.Escapes),
		Marker: []byte(span.Marker), Encoding: encoding, Untrusted: untrusted,
		FirstLine: uint32(span.FirstLine), HasGutter: span.HasGutter, Signed: span.Signed, InLine: span.InLine,
	}
}

// keepReference adds a marker's reference to the commit. It narrows chunks, which the
// reference's offset counts from, to those that hold its text.
func (t *txn) keepReference(id string, chunks []store.Chunk, reference *stored.Reference) error {
	for len(chunks) > 1 && len(chunks[0].Data) <= int(reference.Offset) {
		reference.Offset -= uint32(len(chunks[0].Data))
		chunks = chunks[1:]
	}
	count := 0
	for end := 0; end < int(reference.Offset+reference.Length); count++ {
		end += len(chunks[count].Data)
	}
	data, err := proto.Marshal(reference)
	if err != nil {
		return fmt.Errorf("write a reference: %w", err)
	}
	kept := store.Reference{ID: id, Chunks: addressesOf[store.Address](chunks[:count]), Data: data, Used: t.now}
	t.commit.References = append(t.commit.References, kept)
	return nil
}

func loadMarkers(ctx context.Context, s store.Store, tenant string, ids []string) (map[string]*issued, error) {
	markers := map[string]*issued{}
	if len(ids) == 0 {
		return markers, nil
	}
	found, err := s.References(ctx, tenant, ids)
	if err != nil {
		return nil, fmt.Errorf("look up markers: %w", err)
	}
	for id, kept := range found {
		m := &issued{Reference: kept, reference: &stored.Reference{}}
		if err := proto.Unmarshal(kept.Data, m.reference); err != nil {
			return nil, fmt.Errorf("read marker %s: %w: %w", id, store.ErrCorrupt, err)
		}
		markers[id] = m
	}
	return markers, nil
}

// loadSoundMarkers is loadMarkers for a caller that can do without the damaged
// ones, whose ids it also returns.
func loadSoundMarkers(
	ctx context.Context, s store.Store, tenant string, ids []string,
) (sound map[string]*issued, damaged []string, err error) {
	sound = map[string]*issued{}
	damaged, err = aroundDamage(ids, func(ids []string) error {
		loaded, err := loadMarkers(ctx, s, tenant, ids)
		maps.Copy(sound, loaded)
		return err
	})
	return sound, damaged, err
}

// aroundDamage applies do to all of the ids that it can, and returns the others. A
// store fails a whole call for one damaged reference, so that one is found by halving.
func aroundDamage(ids []string, do func([]string) error) (damaged []string, err error) {
	if err := do(ids); !errors.Is(err, store.ErrCorrupt) {
		return nil, err
	}
	if len(ids) <= 1 {
		return ids, nil
	}
	for _, half := range [][]string{ids[:len(ids)/2], ids[len(ids)/2:]} {
		found, err := aroundDamage(half, do)
		if err != nil {
			return nil, err
		}
		damaged = append(damaged, found...)
	}
	return damaged, nil
}

// isGap reports whether lean left the text out or it was retired, so that it has no source.
func (m *issued) isGap() bool { return len(m.reference.GetSourceDigest()) == 0 }

// hasSourceIn reports whether the marker's source is among these digests, or it needs none.
func (m *issued) hasSourceIn(digests map[string]bool) bool {
	return m.isGap() || digests[string(m.reference.GetSourceDigest())]
}

func (m *issued) hasSourceAmong(digests [][]byte) bool {
	isSource := func(digest []byte) bool { return bytes.Equal(digest, m.reference.GetSourceDigest()) }
	return slices.ContainsFunc(digests, isSource)
}

// rawText returns what the marker replaced, still escaped if it was inside JSON.
func (m *issued) rawText(ctx context.Context, s store.Store) (string, error) {
	chunks, err := s.Chunks(ctx, m.Key.Session, m.Chunks)
	if err != nil {
		return "", fmt.Errorf("read the text of marker %s: %w", m.ID, err)
	}
	text := bytes.Join(chunks, nil)
	start := int(m.reference.GetOffset())
	end := start + int(m.reference.GetLength())
	if end > len(text) {
		return "", fmt.Errorf("read the text of marker %s: %w", m.ID, store.ErrCorrupt)
	}
	return string(text[start:end]), nil
}

// text returns what the marker replaced, as its reader would have understood it.
func (m *issued) text(ctx context.Context, s store.Store) (string, error) {
	raw, err := m.rawText(ctx, s)
	return dedup.Unescape(raw, int(m.reference.GetEscapes())), err
}

// bareText returns the marker's lines as a file would have them. A gap may stand for
// lines that were also shown, so it has none.
func (m *issued) bareText(ctx context.Context, s store.Store) (string, bool) {
	if m.isGap() || m.reference.GetBareInDoubt() {
		return "", false
	}
	text, err := m.text(ctx, s)
	if err != nil || !utf8.ValidString(text) {
		return "", false
	}
	return dedup.Bare(strings.TrimSuffix(text, "\n"), m.reference.GetHasGutter(), m.reference.GetSigned())
}

// touch notes that these markers are still in use.
func touch(ctx context.Context, s store.Store, tenant string, now time.Time, markers ...*issued) error {
	var ids []string
	for _, m := range markers {
		if now.Sub(m.Used) >= touchInterval {
			ids = append(ids, m.ID)
			m.Used = now
		}
	}
	if len(ids) == 0 {
		return nil
	}
	_, err := aroundDamage(ids, func(ids []string) error { return s.Touch(ctx, tenant, ids, now) })
	if err != nil {
		return fmt.Errorf("renew markers: %w", err)
	}
	return nil
}
