package page

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

const (
	figuresHTML markup = `<section class="card">
  <h2>$title</h2>
  <div class="figures">$figures</div>
</section>`
	figureHTML markup = `<div>
  <p><strong class="$class">$share</strong> $of</p>
  <p class="quiet">$amounts <span class="tag">$caveat</span></p>
</div>`
	skipHTML    markup = `<button id="skip" type="button">Skip to the first marker</button>`
	leftOutHTML markup = `<p class="notice" id="left-out">To keep this page small, the text of the sessions that saved
least was left out ($text in all). A page of one session has its text.</p>`
	optionHTML markup = `<option value="$key" data-groups="$groups">$name</option>`
	noteHTML   markup = `<li>$text</li>`
)

// layout writes the part of a page that is visible.
type layout struct {
	*report.Report
	packed map[*report.Session]*packed
	// keys name the sessions in an address.
	keys map[*report.Session]string
	// groups has those that some session is in.
	groups map[string]bool
	// leftOut counts the sessions whose text the page lacks.
	leftOut int
}

func newLayout(r *report.Report, sessions []*packed) *layout {
	l := &layout{
		Report: r, packed: map[*report.Session]*packed{}, keys: map[*report.Session]string{}, groups: map[string]bool{},
	}
	for _, s := range sessions {
		l.packed[s.session] = s
		for _, name := range s.groups {
			l.groups[name] = true
		}
		if s.text == nil {
			l.leftOut++
		}
	}
	taken := map[string]bool{}
	for _, s := range r.BySession {
		l.packed[s] = cmp.Or(l.packed[s], &packed{})
		// Two recordings may give the same id.
		id := terminal.Line(s.ID)
		key := id
		for n := 2; taken[key] || key == ""; n++ {
			key = fmt.Sprintf("%s~%d", id, n)
		}
		l.keys[s], taken[key] = key, true
	}
	return l
}

// page returns all as far as the end of what is visible.
func (l *layout) page() markup {
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; base-uri 'none'; form-action 'none'",
		hashOf(script()), hashOf(style()))
	values := slots{"policy": policy, "style": style(), "scope": terminal.Line(l.Scope())}
	if l.Sessions == 0 {
		values["answer"], values["more"] = "Nothing was recorded.", ""
		values["skip"], values["main"] = "", ""
		return pageHTML.fill(values)
	}
	answer, more, _ := strings.Cut(terminal.Line(strings.Join(l.Answer(), " ")), ". ")
	values["answer"], values["more"] = answer+".", more
	values["skip"], values["main"] = skipHTML, l.figures()+l.money()+l.details()
	return pageHTML.fill(values)
}

func (l *layout) figures() markup {
	headlines, estimated := l.Headlines()
	title := "What ibid saved"
	switch {
	case estimated:
		title = "What ibid would have saved (an estimate)"
	case l.Profile != "":
		title = "What ibid would have saved"
	}
	return figuresHTML.fill(slots{"title": title, "figures": each(headlines, figureOf)})
}

func figureOf(h report.Headline) markup {
	class := ""
	if h.Loss {
		class = "loss"
	}
	return figureHTML.fill(slots{"class": class, "share": h.Share, "of": h.Of, "amounts": h.Amounts, "caveat": h.Caveat})
}

func (l *layout) details() markup {
	var notice markup
	if l.leftOut > 0 {
		notice = leftOutHTML.with(strconv.Itoa(l.leftOut))
	}
	return detailsHTML.fill(slots{
		"options": each(l.BySession, l.optionOf),
		"leftOut": notice,
		"tables":  each(l.sections(), l.tableOf),
		"notes":   each(l.Notes, func(note string) markup { return noteHTML.with(terminal.Line(note)) }),
	})
}

func (l *layout) optionOf(s *report.Session) markup {
	totals, estimated := s.Shown()
	name := terminal.Line(s.Title())
	if estimated {
		name = "(estimate) " + name
	}
	if origin := cmp.Or(s.Format, s.Host); origin != "" {
		name += " (" + terminal.Line(origin) + ")"
	}
	saved := terminal.Percent(totals.NetSaved, totals.TokensIn)
	name += fmt.Sprintf(": saved %s of %s tokens", saved, report.Short(totals.TokensIn))
	return optionHTML.fill(slots{"key": l.keys[s], "groups": asJSON(l.packed[s].groups), "name": name})
}

// asJSON is for a value that the scripts read from an attribute.
func asJSON(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "null"
	}
	return string(encoded)
}
