package page

import (
	"context"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

// lead is where a marker leads. The page shows only what was recorded, and never searches for a source.
type lead struct {
	// Gap means that lean left the text out, so that it has no source.
	Gap bool `json:"gap,omitempty"`
	// Source is the index of the item that had the text, and Span where its After has it, in UTF-16 units.
	Source *int  `json:"source,omitempty"`
	Span   []int `json:"span,omitempty"`
	// Text is what the marker stands for, if there is no span to show.
	Text   string `json:"text,omitempty"`
	Notice string `json:"notice,omitempty"`
}

func (r reference) isGap() bool   { return len(r.GetSourceDigest()) == 0 }
func (r reference) hasSpan() bool { return r.GetSourceEnd() > 0 }

// found is a marker in a text.
type found struct {
	span
	id string
	reference
}

// markersIn returns the markers of a form that stand in text as they were issued.
func (r *reader) markersIn(f form, text string) (markers []found) {
	done := 0
	for at, id := range marker.All(text) {
		record, known := r.references[id]
		if !known || !slices.Contains(f.MarkerIds, id) {
			continue
		}
		// One for a JSON value begins with a quote, and one among numbered lines may end in padding.
		words := strings.TrimRight(string(record.GetMarker()), "\n")
		start := at - strings.Index(words, marker.Opening)
		if start >= done && strings.HasPrefix(text[start:], words) {
			done = start + len(words)
			markers = append(markers, found{span{start, done}, id, record})
		}
	}
	return markers
}

// addLeads marks the markers of one of the texts, and says where each leads.
func (r *reader) addLeads(ctx context.Context, all forms, texts []itemText, at int) error {
	holder, text := all.shown[at], &texts[at]
	if text.After == nil {
		return nil
	}
	for _, m := range r.markersIn(holder, text.After.text) {
		l := leadOf(m, holder, all, texts)
		if l.Span == nil {
			raw, notice, err := r.textBehind(ctx, m.reference)
			if err != nil {
				return err
			}
			l.Text = jsonx.Unescape(raw, int(m.GetEscapes()))
			l.Notice = strings.TrimSpace(l.Notice + " " + notice)
		}
		text.After.marks = append(text.After.marks, mark{m.span, markerMark})
		text.Leads = append(text.Leads, l)
	}
	return nil
}

func leadOf(m found, holder form, all forms, texts []itemText) lead {
	if m.isGap() {
		return lead{Gap: true}
	}
	at, known := all.sourceOf(m.reference, holder)
	if !known {
		return lead{Notice: "Its source is not among this context's records."}
	}
	l, source := lead{Source: &at}, texts[at]
	switch {
	case source.After == nil:
		l.Notice = "Its source cannot be shown."
		return l
	case !m.hasSpan():
		l.Notice = "Where the source has this text is not known: the release that made the marker did not record it."
		return l
	}
	s, known := spanInSource(m, all.shown[at].Reply, source)
	if !known {
		l.Notice = "Where the source has this text is not known: its records are no longer whole."
		return l
	}
	units := unitCounter{text: source.After.text}
	l.Span = []int{units.before(s.start), units.before(s.end)}
	return l
}

// spanInSource returns the recorded span as a part of the source's After.
func spanInSource(m found, reply *stored.Reply, source itemText) (s span, known bool) {
	s = span{int(m.GetSourceStart()), int(m.GetSourceEnd())}
	if source.place == nil {
		return s, false
	}
	isAbove := slices.ContainsFunc(reply.GetFolds(), func(fold *stored.Fold) bool { return fold.GetId() == m.id })
	if isAbove {
		if !s.fits(source.stored) || reply.GetCut() != nil {
			return s, false
		}
		// It was recorded before the markers and the host's line numbers went in.
		before, _ := pipeline.AsDelivered(source.stored[:s.start], reply)
		through, _ := pipeline.AsDelivered(source.stored[:s.end], reply)
		s = span{len(before), len(through)}
	}
	s = span{source.place(s.start), source.place(s.end)}
	return s, s.fits(source.After.text)
}

// textBehind returns what a marker replaced, with any escapes, or else a notice of why not.
func (r *reader) textBehind(ctx context.Context, m reference) (text, notice string, err error) {
	text, notice, err = r.load(ctx, m.chunks)
	s := span{int(m.GetOffset()), int(m.GetOffset()) + int(m.GetLength())}
	switch {
	case notice != "" || err != nil:
		return "", notice, err
	case !s.fits(text):
		return "", damagedNotice, nil
	case !r.takeRoom(s.end - s.start):
		return "", tooLongNotice, nil
	}
	return text[s.start:s.end], "", nil
}
