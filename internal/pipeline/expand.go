package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	wayBack = "To get the text, repeat the tool call whose result held the marker, " +
		"or read that part of the file another way."
	unknownID = `no marker here has it. An id is the digits after "` + marker.Opening + `". ` +
		"If it was copied correctly, trying it again will not help. " + wayBack
)

// Selection asks for a marker's text, or for some of its lines.
type Selection struct {
	ID               string
	FromLine, ToLine int64
	Pattern          string

	Fence, Redact, Uncharged bool
}

// Expand returns the text that a marker stands for, and whether it came from outside.
// Unless the selection says otherwise, it charges the context that the marker was written for.
func (p *Pipeline) Expand(ctx context.Context, tenant string, selection Selection) (string, bool, error) {
	id := cleanID(selection.ID)
	markers, err := loadMarkers(ctx, p.store, tenant, []string{id})
	if err != nil {
		return "", false, fmt.Errorf("%w. %s", err, wayBack)
	}
	m := markers[id]
	if m == nil {
		return "", false, fmt.Errorf("%w %s: %s", ErrUnknownID, strconv.QuoteToASCII(id), unknownID)
	}
	text, err := m.text(ctx, p.store)
	if err != nil {
		return "", false, fmt.Errorf("%w. %s", err, wayBack)
	}
	// It may have been stored before redaction was switched on.
	text = p.config().Redactor(selection.Redact).Text(text)
	text, err = selectLines(text, m.reference, selection)
	if err != nil {
		return "", false, err
	}
	p.recordExpansion(ctx, m, selection, text)
	untrusted := m.reference.GetUntrusted()
	if untrusted && selection.Fence {
		text = marker.Fence(text)
	}
	return text, untrusted, nil
}

// cleanID accepts an id as it may be copied: with spaces, or inside its marker.
func cleanID(id string) string {
	if ids := dedup.MarkerIDs(id); len(ids) > 0 {
		id = ids[0]
	}
	id = strings.Trim(strings.TrimPrefix(strings.TrimSpace(id), "ibid"), " :\"'")
	return id[:min(len(id), maxIDBytes)]
}

func selectLines(text string, reference *stored.Reference, selection Selection) (string, error) {
	if selection.FromLine == 0 && selection.ToLine == 0 && selection.Pattern == "" {
		return text, nil
	}
	pattern, err := regexp.Compile(selection.Pattern)
	if err != nil {
		return "", fmt.Errorf("%w: the pattern is not a regular expression: %w", ErrInvalid, err)
	}
	if reference.GetLinesAreEscaped() {
		text = dedup.Unescape(text, 1)
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	first := int64(max(reference.GetFirstLine(), 1))
	last := first + int64(len(lines)) - 1
	from := max(selection.FromLine, first)
	to := min(cmp.Or(selection.ToLine, last), last)
	if from > to {
		return "", fmt.Errorf("%w: that range has none of the marker's lines, which are %d-%d", ErrInvalid, first, last)
	}
	var selected []string
	for number := from; number <= to; number++ {
		line := lines[number-first]
		if !pattern.MatchString(strings.TrimSuffix(line, "\r")) {
			continue
		}
		if selection.Pattern != "" && !reference.GetHasGutter() {
			line = strconv.FormatInt(number, 10) + ":" + line
		}
		selected = append(selected, line)
	}
	return strings.Join(selected, "\n"), nil
}
