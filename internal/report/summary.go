package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	// screenLines is the most that the summary takes, unless every row of a grouping is asked for.
	screenLines = 40
	// A list needs a blank line, its heading and two rows to say anything.
	listOverhead, leastRows = 2, 2
)

// View says what to print for a person.
type View struct {
	// Full adds every table and note.
	Full bool
	// By lists all spending in this way.
	By Grouping
}

// Print writes the report for a person, beginning with the answer.
func (r *Report) Print(w io.Writer, view View) error {
	var blocks [][]string
	switch {
	case r.Sessions == 0 && !r.IsOpen():
		blocks = [][]string{{"Nothing was recorded in that time."}}
	case r.Sessions == 0:
		blocks = [][]string{{`No session has used ibid yet. "ibid bench --mine" shows what it would have saved.`}}
	case view.Full:
		blocks = r.everything(view.By)
	case view.By != "":
		blocks = [][]string{r.answer(), renderPlain(r.spendingBy(view.By, math.MaxInt)), r.caveats()}
	default:
		blocks = r.summary()
	}
	_, err := io.WriteString(w, joinBlocks(blocks))
	return err
}

func joinBlocks(blocks [][]string) string {
	var texts []string
	for _, block := range blocks {
		if len(block) > 0 {
			texts = append(texts, strings.Join(block, "\n")+"\n")
		}
	}
	return strings.Join(texts, "\n")
}

// summary gives the list of projects or sessions the lines that the rest leaves.
func (r *Report) summary() [][]string {
	before := [][]string{
		r.answer(), r.budgetLines(), renderPlain(r.holdout()), renderPlain(r.settings()), renderPlain(r.breakdown()),
	}
	after := [][]string{r.caveats(), r.adviceLines()}
	rows := screenLines - listOverhead - strings.Count(joinBlocks(slices.Concat(before, after)), "\n")
	if rows < leastRows || r.Sessions == 1 {
		return slices.Concat(before, after)
	}
	// Of live sessions, a user wants the ids of the latest.
	list := r.spendingBySession(min(rows, maxRows))
	if r.Profile != "" && len(r.Spending[ByProject]) > 1 {
		list = r.spendingBy(ByProject, min(rows, maxRows))
	}
	return slices.Concat(before, [][]string{renderPlain(list)}, after)
}

func (r *Report) everything(by Grouping) [][]string {
	blocks := [][]string{r.answer()}
	for _, section := range r.Sections() {
		if by != "" && section.Title == r.spendingBy(by, 1).Title {
			section = r.spendingBy(by, math.MaxInt)
		}
		blocks = append(blocks, []string{section.Title, render(section)})
	}
	return append(blocks, wrap(r.Notes...), r.adviceLines())
}

func (r *Report) answer() []string {
	lines := wrap(append(r.Answer(), r.Scope()+".")...)
	headlines, _ := r.Headlines()
	for _, h := range headlines {
		lines = append(lines, fmt.Sprintf("%7s %-21s  %s (%s)", h.Share, h.Of, h.Amounts, h.Caveat))
	}
	return lines
}

// caveats are the notes without which the summary would mislead.
func (r *Report) caveats() []string {
	var notes []string
	if len(r.UnknownModels) > 0 {
		notes = append(notes, r.unknownModelsNote())
	}
	if len(r.Skipped) > 0 {
		notes = append(notes, fmt.Sprintf("Skipped: %s.", counted(int64(len(r.Skipped)), "input", "inputs")))
	}
	if r.Retired.Batches > 0 {
		notes = append(notes, r.retiredNote())
	}
	if r.Expansions > 0 {
		notes = append(notes, fmt.Sprintf("Expansion rate: %s.", percent(r.ExpansionRate)))
	}
	if r.Profile != "" {
		notes = append(notes, "A replay cannot show how a model would have acted.")
	}
	return wrap(strings.Join(append(notes, "Add --full for every table."), " "))
}

func (r *Report) adviceLines() []string {
	if len(r.Advice) == 0 {
		return nil
	}
	lines := []string{"What would have lowered this bill most, each by itself"}
	for _, advice := range r.Advice {
		lead := fmt.Sprintf("%9s %6s  ", r.Money(advice.Worth), percent(advice.Share))
		for _, line := range wrapTo(noteWidth-len(lead), advice.Change) {
			lines = append(lines, lead+line)
			lead = strings.Repeat(" ", len(lead))
		}
	}
	return lines
}

func wrap(paragraphs ...string) []string { return wrapTo(noteWidth, paragraphs...) }

func wrapTo(width int, paragraphs ...string) (lines []string) {
	for _, paragraph := range paragraphs {
		for line := range strings.Lines(text.WrapSoft(terminal.Line(paragraph), width)) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
