package timeline_test

import (
	"fmt"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/report/timeline"
)

// shown is the one result of these tests, in the form in which a host shows it.
func shown(number uint64, tokens uint32, markers ...string) *stored.Change {
	return &stored.Change{Kind: &stored.Change_Add{Add: &stored.Item{
		Number: number, Kind: int32(ibidv1.ItemKind_ITEM_KIND_RESULT), Tool: "read", CallId: "c1", Receipt: "r1",
		Digest: fmt.Appendf(nil, "%16s", fmt.Sprint(tokens, markers)), Tokens: tokens, MarkerIds: markers,
	}}}
}

// replied is ibid's reply, which makes 100 tokens of 1,000.
func replied(markers ...string) *stored.Change {
	change := shown(1, 100, markers...)
	change.GetAdd().Reply = &stored.Reply{TokensIn: 1000}
	return change
}

// later is the result in a history that has no receipts, in the place of the reply.
func later(tokens uint32, markers ...string) *stored.Change {
	change := shown(2, tokens, markers...)
	change.GetAdd().Receipt = ""
	return change
}

func TestWhatCountsAsSaved(t *testing.T) {
	confirm := &stored.Change{Kind: &stored.Change_Confirm{Confirm: 1}}
	withdraw := &stored.Change{Kind: &stored.Change_Withdraw{Withdraw: 1}}
	type changes = []*stored.Change
	type figures struct {
		in, out, restored int64
		unconfirmed       bool
	}
	for name, test := range map[string]struct {
		changes changes
		want    figures
	}{
		"no word of the reply": {changes{replied("m")}, figures{in: 1000, out: 1000, unconfirmed: true}},
		"it arrived":           {changes{replied("m"), confirm}, figures{in: 1000, out: 100}},
		"the host wrapped it":  {changes{replied("m"), withdraw, later(120, "m")}, figures{in: 1020, out: 120}},
		"the host cut it":      {changes{replied("m"), withdraw, later(60, "m")}, figures{in: 60, out: 60, unconfirmed: true}},
		"the original arrived": {changes{replied("m"), withdraw, later(1000)}, figures{in: 1000, out: 1000, unconfirmed: true}},
		"tidied and wrapped":   {changes{replied(), withdraw, later(549)}, figures{in: 1449, out: 549}},
		"tidied, but as near to the original": {
			changes{replied(), withdraw, later(550)}, figures{in: 550, out: 550, unconfirmed: true},
		},
		"corrected to a wrapped reply": {changes{replied("m"), confirm, shown(2, 120, "m")}, figures{in: 1020, out: 120}},
		"corrected to the original": {
			changes{replied("m"), confirm, shown(2, 1000)}, figures{in: 1000, out: 1000, unconfirmed: true},
		},
		"a marker's text was put back": {
			changes{replied("m"), confirm, lose(), later(700)}, figures{in: 1000, out: 100, restored: 600},
		},
		"more was put back than was saved": {
			changes{replied("m"), confirm, lose(), later(1200)}, figures{in: 1000, out: 100, restored: 900},
		},
		"the host cleared it later": {changes{replied("m"), confirm, lose(), later(5)}, figures{in: 1000, out: 100}},
	} {
		t.Run(name, func(t *testing.T) {
			log := timeline.Log{Context: "main", Records: []*stored.Record{{Changes: test.changes}}}
			source := timeline.Source{Logs: []timeline.Log{log}}
			context := source.Build(timeline.Delivered, 0).Contexts[0]
			if len(context.Entries) != 1 {
				t.Fatalf("the result counts %d times", len(context.Entries))
			}
			entry := context.Entries[0]
			got := figures{in: entry.In, out: entry.Out, unconfirmed: entry.Unconfirmed()}
			for _, charge := range context.Charges {
				if charge.Kind == timeline.Restored {
					got.restored += charge.Tokens
				}
			}
			if got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}

func lose() *stored.Change { return &stored.Change{Kind: &stored.Change_Lose{Lose: true}} }
