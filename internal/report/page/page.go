// Package page writes a report as one HTML file that loads nothing. Each
// session's charts and texts are compressed apart, and the browser unpacks only
// the session that is open.
package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // the page's own files
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

// DefaultLimit bounds the compressed bytes of all sessions on a page.
const DefaultLimit = 32 << 20

var (
	//go:embed assets/page.html
	layout string
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	script string
)

// Page collects sessions. It is safe for concurrent use.
type Page struct {
	limit int

	mu       sync.Mutex
	sessions []*packed
	bytes    int
}

// packed is one session. Either part is nil once it has been left out.
type packed struct {
	session       *report.Session
	outline, text []byte
}

// New returns a page that keeps at most limit bytes of its sessions.
func New(limit int) *Page { return &Page{limit: limit} }

// Merge moves the sessions of another page to this one.
func (p *Page) Merge(other *Page) { p.keep(other.sessions...) }

// keep makes room by leaving out text, and then charts, of the sessions that saved least.
func (p *Page) keep(sessions ...*packed) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range sessions {
		p.sessions, p.bytes = append(p.sessions, s), p.bytes+len(s.outline)+len(s.text)
	}
	if p.bytes <= p.limit {
		return
	}
	slices.SortFunc(p.sessions, func(a, b *packed) int { return cmp.Compare(a.session.NetSaved, b.session.NetSaved) })
	for _, s := range p.sessions {
		if p.bytes > p.limit {
			p.bytes, s.text = p.bytes-len(s.text), nil
		}
	}
	for _, s := range p.sessions {
		if p.bytes > p.limit {
			p.bytes, s.outline = p.bytes-len(s.outline), nil
		}
	}
}

func pack(value any) ([]byte, error) {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	encoder := json.NewEncoder(packer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	err := packer.Close()
	return bytes.Clone(out.Bytes()), err
}

// listed is a session as the layout needs it.
type listed struct {
	Label string
	// Outline and Text are base64, which needs no escaping.
	Outline, Text template.HTML
}

// Write writes the page of a finished report.
func (p *Page) Write(w io.Writer, r *report.Report) error {
	bySession, leftOut := map[*report.Session]*packed{}, 0
	for _, s := range p.sessions {
		if bySession[s.session] = s; s.text == nil {
			leftOut++
		}
	}
	sessions := func(yield func(listed) bool) {
		for _, session := range r.BySession {
			s := cmp.Or(bySession[session], &packed{})
			if !yield(listed{labelOf(session), encode(s.outline), encode(s.text)}) {
				return
			}
		}
	}
	t, err := template.New("page").Funcs(template.FuncMap{"bar": barOf, "line": terminal.Line}).Parse(layout)
	if err != nil {
		return err
	}
	headlines, estimated := r.Headlines()
	return t.Execute(w, map[string]any{
		"Policy": fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; base-uri 'none'; form-action 'none'", hashOf(script), hashOf(style)),
		"Style":  template.CSS(style), "Script": template.HTML("<script>" + script + "</script>"),
		"Report": r, "Headlines": headlines, "Estimated": estimated, "Sessions": sessions, "LeftOut": leftOut,
	})
}

func labelOf(s *report.Session) string {
	totals, estimated := s.Shown()
	label := terminal.Line(s.ID)
	if estimated {
		label = "(estimate) " + label
	}
	if origin := cmp.Or(s.Format, s.Host); origin != "" {
		label += " (" + terminal.Line(origin) + ")"
	}
	return fmt.Sprintf("%s: %s of %s tokens", label, terminal.Percent(totals.NetSaved, totals.TokensIn), report.Short(totals.TokensIn))
}

func encode(data []byte) template.HTML { return template.HTML(base64.StdEncoding.EncodeToString(data)) }

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// bar is a row's amounts as percentages of the section's largest.
type bar struct{ Before, After string }

func barOf(section report.Section, row report.Row) *bar {
	var largest int64
	for _, other := range section.Rows {
		largest = max(largest, other.Before, other.After)
	}
	if largest == 0 {
		return nil
	}
	return &bar{terminal.Percent(row.Before, largest), terminal.Percent(row.After, largest)}
}
