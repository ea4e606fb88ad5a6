package pipeline

import (
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// storedPrefixes is nil for none, which most calls have.
func storedPrefixes(p dedup.Prefixes) *stored.Prefixes {
	if p == (dedup.Prefixes{Tool: p.Tool}) {
		return nil
	}
	return &stored.Prefixes{
		Numbers: uint32(p.Numbers), FirstLine: uint32(p.FirstLine),
		Hits: uint32(p.Hits), SpacedHits: p.SpacedHits, Signs: uint32(p.Signs),
	}
}

// prefixesOf returns the prefixes of an item's lines, as it was delivered.
func prefixesOf(item *stored.Item) dedup.Prefixes {
	if item.GetReply().GetFirstLine() > 0 {
		return dedup.Prefixes{Numbers: dedup.Always}
	}
	p := item.GetPrefixes()
	return dedup.Prefixes{
		Numbers: dedup.Likelihood(p.GetNumbers()), FirstLine: int(p.GetFirstLine()),
		Hits: dedup.Likelihood(p.GetHits()), SpacedHits: p.GetSpacedHits(),
		Signs: dedup.Likelihood(p.GetSigns()), Tool: item.GetTool(),
	}
}
