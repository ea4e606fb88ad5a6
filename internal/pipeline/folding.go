package pipeline

import (
	"context"
	"crypto/rand"
	"fmt"
	"math/big"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/ledger"
	"github.com/ibid/ibid/internal/stored"
	"github.com/ibid/ibid/store"
)

// folding is a result with its repeats replaced, as the host will deliver it.
type folding struct {
	delivery
	// references and folds describe the same spans, in the same order.
	references []dedup.Reference
	folds      []*stored.Fold
	firstLine  uint32
	introduces bool
}

func (u *update) fold(ctx context.Context, r *result) (folding, error) {
	usable, err := u.syncSources(ctx, u.horizon)
	if err != nil {
		return folding{}, err
	}
	f := folding{firstLine: r.GetFirstLine()}
	f.introduces = !slices.ContainsFunc(usable, func(item *ledger.Item) bool { return item.Introduces })
	f.references = u.sources.index.Fold(r.blocks, dedup.Options{
		Count:     u.counter.Count,
		Name:      func(id dedup.SourceID) string { return u.ledger.Name(u.ledger.Item(uint64(id))) },
		Introduce: f.introduces,
		Failed:    r.GetIsError(),
		FirstLine: int(f.firstLine),
	})
	if len(f.references) == 0 {
		return f, nil
	}
	starts := r.starts()
	for _, reference := range f.references {
		id, start := newID(), starts[reference.Block]
		f.folds = append(f.folds, &stored.Fold{
			Id: id, Marker: []byte(reference.Marker(id)), Start: uint32(start + reference.Start), End: uint32(start + reference.End),
		})
	}
	if f.firstLine > 0 {
		f.firstLine = keepLineNumbers(r.text, f.folds, f.firstLine)
	}
	f.delivery = deliver(r.folded(f.folds), f.firstLine, r.GetSizeCap(), u.counter)
	return f, nil
}

// newID returns an unguessable id. It never starts with zero, which a model or a
// spreadsheet could drop. The store refuses one that is taken.
func newID() string {
	least := new(big.Int).Exp(big.NewInt(10), big.NewInt(dedup.IDDigits-1), nil)
	n, _ := rand.Int(rand.Reader, new(big.Int).Mul(least, big.NewInt(9))) // crypto/rand cannot fail
	return n.Add(n, least).String()
}

// keepReferences stores what each marker stands for, as a span of chunks, the
// result's own. It goes in the same commit, so before any marker leaves.
func (u *update) keepReferences(r *result, f folding, holder *stored.Item, chunks []store.Chunk) error {
	if len(f.folds) == 0 {
		return nil
	}
	untrusted := r.GetUntrusted() || r.call.Untrusted || dedup.Fenced(r.text)
	start := 0 // of chunks[0]
	for i, fold := range f.folds {
		for start+len(chunks[0].Data) <= int(fold.Start) {
			start, chunks = start+len(chunks[0].Data), chunks[1:]
		}
		count := 0
		for end := start; end < int(fold.End); count++ {
			end += len(chunks[count].Data)
		}
		reference, source := f.references[i], holder
		if !reference.Above {
			source = u.ledger.Item(uint64(reference.Source)).Item
		}
		data, err := proto.Marshal(&stored.Reference{
			Offset: fold.Start - uint32(start), Length: fold.End - fold.Start, Escapes: uint32(reference.Escapes),
			Marker: fold.Marker, SourceDigest: source.GetDigest(), Untrusted: untrusted,
			FirstLine: uint32(reference.FirstLine), HasGutter: reference.HasGutter, Encoding: u.counter.Name(),
		})
		if err != nil {
			return fmt.Errorf("write a reference: %w", err)
		}
		u.commit.References = append(u.commit.References, store.Reference{
			ID: fold.Id, Chunks: addressesOf[store.Address](chunks[:count]), Data: data, Used: u.now,
		})
	}
	return nil
}
