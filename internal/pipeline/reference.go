package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// touchInterval keeps a marker that is reported on every call from being written
// on every call. Retention must allow this much on top.
const touchInterval = time.Hour

// reference is a marker that was issued, as the store has it.
type reference struct {
	store.Reference
	span *stored.Reference
}

func loadReferences(ctx context.Context, s store.Store, tenant string, ids []string) (map[string]*reference, error) {
	references := map[string]*reference{}
	if len(ids) == 0 {
		return references, nil
	}
	found, err := s.References(ctx, tenant, ids)
	if err != nil {
		return nil, fmt.Errorf("look up markers: %w", err)
	}
	for id, kept := range found {
		r := &reference{Reference: kept, span: &stored.Reference{}}
		if err := proto.Unmarshal(kept.Data, r.span); err != nil {
			return nil, fmt.Errorf("read marker %s: %w: %w", id, store.ErrCorrupt, err)
		}
		references[id] = r
	}
	return references, nil
}

// loadSoundReferences is loadReferences for a caller that can do without the damaged
// ones, whose ids it also returns.
func loadSoundReferences(
	ctx context.Context, s store.Store, tenant string, ids []string,
) (sound map[string]*reference, damaged []string, err error) {
	sound = map[string]*reference{}
	damaged, err = aroundDamage(ids, func(ids []string) error {
		loaded, err := loadReferences(ctx, s, tenant, ids)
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

// isGap reports whether lean left the text out, so that it never had a source.
func (r *reference) isGap() bool { return len(r.span.GetSourceDigest()) == 0 }

// text returns what the marker replaced, still escaped if it was inside JSON.
func (r *reference) text(ctx context.Context, s store.Store) (string, error) {
	chunks, err := s.Chunks(ctx, r.Key.Session, r.Chunks)
	if err != nil {
		return "", fmt.Errorf("read the text of marker %s: %w", r.ID, err)
	}
	text := bytes.Join(chunks, nil)
	start := int(r.span.GetOffset())
	end := start + int(r.span.GetLength())
	if end > len(text) {
		return "", fmt.Errorf("read the text of marker %s: %w", r.ID, store.ErrCorrupt)
	}
	return string(text[start:end]), nil
}

// bareText returns the marker's lines as a file would have them. A gap may stand for
// lines that were also shown, so it has none.
func (r *reference) bareText(ctx context.Context, s store.Store) (string, bool) {
	text, err := r.text(ctx, s)
	if text = dedup.Unescape(text, int(r.span.GetEscapes())); err != nil || r.isGap() || r.span.GetBareInDoubt() || !utf8.ValidString(text) {
		return "", false
	}
	return dedup.Bare(strings.TrimSuffix(text, "\n"), r.span.GetHasGutter(), r.span.GetSigned())
}

// touch notes that these markers are still in use.
func touch(ctx context.Context, s store.Store, tenant string, now time.Time, references ...*reference) error {
	var ids []string
	for _, r := range references {
		if now.Sub(r.Used) >= touchInterval {
			ids, r.Used = append(ids, r.ID), now
		}
	}
	if len(ids) == 0 {
		return nil
	}
	if _, err := aroundDamage(ids, func(ids []string) error { return s.Touch(ctx, tenant, ids, now) }); err != nil {
		return fmt.Errorf("renew markers: %w", err)
	}
	return nil
}
