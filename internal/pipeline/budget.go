package pipeline

import (
	"context"
	"fmt"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stage/annotate"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/terminal"
)

// loadDay costs a round trip, so only where the day's total is used.
func (u *update) loadDay(ctx context.Context) (err error) {
	if u.config.Budget.DayTokens == 0 && !strings.Contains(string(u.config.Annotate.Template), "{day_") {
		return nil
	}
	if u.spentToday, err = u.store.SpentOn(ctx, u.key.Session.Tenant, budget.DayOf(u.now)); err != nil {
		return fmt.Errorf("load the day's total: %w", err)
	}
	return nil
}

// use is what counts against the limits, with so many more tokens held and spent
// than are on record.
func (u *update) use(held, spent int64) budget.Use {
	spent += u.commit.Spent
	return budget.Use{
		Fill: uint64(u.ledger.Fill() + held), Window: uint64(u.settings.GetWindowTokens()),
		Session: uint64(max(u.spentBefore+spent, 0)), Day: uint64(max(u.spentToday+spent, 0)),
	}
}

func (u *update) budget(held, spent int64) *ibidv1.Budget {
	use := u.use(held, spent)
	return &ibidv1.Budget{FillTokens: use.Fill, SpentTokens: use.Session, Limits: budget.Assess(u.config.Budget, use)}
}

// annotate adds the user's note, and the budget's. A host that numbers lines would
// show a note as part of the file, so it gets none.
func (u *update) annotate(r *result, d draft) draft {
	if r.policy.Profile == config.Observe || r.GetCannotReplace() || r.call.Expansion || r.readBack() || d.firstLine > 0 || len(d.blocks) == 0 {
		return d
	}
	note := u.wordNote(r, d)
	if note == "" {
		return d
	}
	last := len(d.blocks) - 1
	at, insertion := annotate.Place(d.blocks[last], note)
	if insertion == "" {
		return d
	}
	noted, offset := d, uint32(starts(d.blocks)[last]+at)
	noted.note = &stored.Fold{Marker: []byte(insertion), Start: offset, End: offset}
	if noted = r.after(annotateStage, noted); noted.out.cut != nil {
		return d
	}
	return noted
}

func (s scope) annotates() bool {
	return s.config.Annotate.Template != "" || s.config.Budget.Action == config.AnnotateAction
}

func (u *update) wordNote(r *result, d draft) string {
	if !u.annotates() {
		return ""
	}
	size := int64(d.out.tokens)
	use := u.use(size, size)
	limits := budget.Assess(u.config.Budget, use)
	values := map[string]string{"tool": toolcall.InertName(r.call.Name), "tokens": terminal.Number(size), "saved": terminal.Number(int64(r.plain.tokens) - size)}
	for name, used := range map[string]uint64{budget.Context: use.Fill, budget.Session: use.Session, budget.Day: use.Day} {
		values[name+"_used"], values[name+"_left"] = terminal.Number(used), "unlimited"
	}
	for _, limit := range limits {
		values[limit.Name+"_left"] = terminal.Number(limit.LimitTokens - min(limit.UsedTokens, limit.LimitTokens))
	}
	note := u.config.Annotate.Template.Fill(values)
	if passed := budget.Passed(limits); passed != nil && u.config.Budget.Action == config.AnnotateAction {
		note += fmt.Sprintf(" The user's token budget for this %s is passed: %s of %s.",
			passed.Name, terminal.Number(passed.UsedTokens), terminal.Number(passed.LimitTokens))
	}
	return note
}
