// Package page writes a report as one HTML file that loads nothing. Each
// session's charts and texts are compressed apart, and the browser unpacks only
// the session that is open.
package page

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/ibid/ibid/internal/report"
)

// DefaultLimit bounds the compressed bytes of all sessions on a page.
const DefaultLimit = 32 << 20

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
	groups        []string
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
		p.sessions = append(p.sessions, s)
		p.bytes += len(s.outline) + len(s.text)
	}
	if p.bytes <= p.limit {
		return
	}
	slices.SortFunc(p.sessions, func(a, b *packed) int { return cmp.Compare(a.session.NetSaved, b.session.NetSaved) })
	for _, s := range p.sessions {
		if p.bytes > p.limit {
			p.bytes -= len(s.text)
			s.text = nil
		}
	}
	for _, s := range p.sessions {
		if p.bytes > p.limit {
			p.bytes -= len(s.outline)
			s.outline = nil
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

// Write writes the page of a finished report.
func (p *Page) Write(w io.Writer, r *report.Report) error {
	visible := newLayout(r, p.sessions)
	// The buffer keeps the first error for Flush.
	out := bufio.NewWriter(w)
	fmt.Fprint(out, visible.page())
	for _, session := range r.BySession {
		s := visible.packed[session]
		fmt.Fprintf(out, `<template class="outline">%s</template>`, base64.StdEncoding.EncodeToString(s.outline))
		fmt.Fprintf(out, `<template class="text">%s</template>`, base64.StdEncoding.EncodeToString(s.text))
		fmt.Fprintln(out)
	}
	if r.Sessions > 0 {
		fmt.Fprintf(out, "<script type=\"module\">%s</script>\n", script())
	}
	fmt.Fprint(out, "</body>\n</html>\n")
	return out.Flush()
}
