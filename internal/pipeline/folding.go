package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// dedup folds d, or says why not. The outcome must have fewer tokens than toBeat.
func (u *update) dedup(ctx context.Context, r *result, d draft, toBeat int) (draft, ibidv1.PassReason, error) {
	d, err := u.fold(ctx, r, d)
	switch {
	case err != nil || len(d.folds) == 0:
		return d, ibidv1.PassReason_PASS_REASON_NO_REPEAT, err
	case d.out.cut != nil:
		// The cut could take a marker's source, or half a marker.
		return d, ibidv1.PassReason_PASS_REASON_OVER_SIZE_CAP, nil
	case d.out.tokens >= toBeat:
		return d, ibidv1.PassReason_PASS_REASON_NO_GAIN, nil
	}
	if again, err := u.asksAgain(ctx, r, d); err != nil || again {
		return d, ibidv1.PassReason_PASS_REASON_ASKED_AGAIN, err
	}
	return d, folded, nil
}

func (u *update) fold(ctx context.Context, r *result, d draft) (draft, error) {
	if err := cmp.Or(u.syncSources(ctx), ctx.Err()); err != nil {
		return d, err
	}
	introduce := !u.holdsAny(func(item *ledger.Item) bool { return item.Introduces })
	d.references = u.sources.index.Fold(d.blocks, dedup.Options{
		Count:     u.counter.Count,
		Name:      func(id dedup.SourceID) string { return u.ledger.Name(u.ledger.Item(uint64(id))) },
		Introduce: introduce,
		Failed:    r.failed,
		FirstLine: int(d.firstLine),
		Prefixes:  &r.call.Prefixes,
	})
	if len(d.references) == 0 {
		return d, nil
	}
	blockStarts := starts(d.blocks)
	for _, reference := range d.references {
		id, start := u.newID(), blockStarts[reference.Block]
		d.folds = append(d.folds, &stored.Fold{
			Id: id, Marker: []byte(reference.Marker(id)), Start: uint32(start + reference.Start), End: uint32(start + reference.End),
		})
	}
	if d.introduces = introduce; d.firstLine > 0 {
		d.firstLine = keepLineNumbers(d.text, d.folds, d.firstLine)
	}
	return r.after(dedupStage, d), nil
}

// keepReferences stores what each marker stands for, as a span of chunks. It goes in
// the same commit, so before any marker leaves. chunks are those of d's text.
func (u *update) keepReferences(r *result, d draft, holder *stored.Item, chunks []store.Chunk) error {
	untrusted := len(holder.MarkerIds) > 0 && (r.GetUntrusted() || r.call.Untrusted || dedup.Fenced(r.base.text))
	for i, fold := range d.folds {
		reference, source := d.references[i], holder
		if !reference.Above {
			source = u.ledger.Item(uint64(reference.Source)).Item
		}
		err := u.keepReference(fold.Id, chunks, &stored.Reference{
			Offset: fold.Start, Length: fold.End - fold.Start, Escapes: uint32(reference.Escapes),
			Marker: fold.Marker, SourceDigest: source.GetDigest(), Untrusted: untrusted,
			FirstLine: uint32(reference.FirstLine), HasGutter: reference.HasGutter, Signed: reference.Signed,
			BareInDoubt: r.bareInDoubt(d, reference),
		})
		if err != nil {
			return err
		}
	}
	for i, g := range d.gaps {
		if i == 0 || g.from != d.gaps[i-1].from {
			chunks = u.keep(g.from)
		}
		err := u.keepReference(g.ID, chunks, &stored.Reference{
			Offset: uint32(g.Start), Length: uint32(g.End - g.Start), Escapes: uint32(g.Escapes),
			Marker: []byte(g.Marker), Untrusted: untrusted, FirstLine: uint32(g.FirstLine), HasGutter: g.HasGutter,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// bareInDoubt reports whether a reference's lines, less their prefixes, may not be a file's.
func (r *result) bareInDoubt(d draft, reference dedup.Reference) bool {
	// Hermes numbers every file, inside a JSON envelope.
	numbered := reference.HasGutter && reference.Escapes > 0 && r.call.Name == "read_file"
	// Lean drops blank lines and some of the numbers.
	return reference.PrefixInDoubt && !numbered || len(d.gaps) > 0
}

// keepReference narrows chunks, which span's offset counts from, to those that it needs.
func (u *update) keepReference(id string, chunks []store.Chunk, span *stored.Reference) error {
	for len(chunks) > 1 && len(chunks[0].Data) <= int(span.Offset) {
		span.Offset, chunks = span.Offset-uint32(len(chunks[0].Data)), chunks[1:]
	}
	count := 0
	for end := 0; end < int(span.Offset+span.Length); count++ {
		end += len(chunks[count].Data)
	}
	span.Encoding = u.counter.Name()
	data, err := proto.Marshal(span)
	if err != nil {
		return fmt.Errorf("write a reference: %w", err)
	}
	u.commit.References = append(u.commit.References, store.Reference{ID: id, Chunks: addressesOf[store.Address](chunks[:count]), Data: data, Used: u.now})
	return nil
}
