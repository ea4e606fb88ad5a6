package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

const wayBack = "To get the text, repeat the tool call whose result held the marker, or read that part of the file another way."

// Expand returns the text that a marker stands for. Unless the request says
// otherwise, it charges the context that the marker was written for.
func (p *Pipeline) Expand(ctx context.Context, tenant string, request *ibidv1.ExpandRequest) (*ibidv1.ExpandResponse, error) {
	id := cleanID(request.GetId())
	references, err := loadReferences(ctx, p.store, tenant, []string{id})
	if err != nil {
		return nil, fmt.Errorf("%w. %s", err, wayBack)
	}
	r := references[id]
	if r == nil {
		return nil, fmt.Errorf("%w %s: no marker here has it. An id is the digits after \"[ibid \". If it was copied correctly, trying it again will not help. %s",
			ErrUnknownID, strconv.QuoteToASCII(id), wayBack)
	}
	text, err := r.text(ctx, p.store)
	if err != nil {
		return nil, fmt.Errorf("%w. %s", err, wayBack)
	}
	// It may have been stored before redaction was switched on.
	text = p.config().Redactor(request.GetRedact()).Text(dedup.Unescape(text, int(r.span.GetEscapes())))
	if text, err = selectLines(text, r.span, request); err != nil {
		return nil, err
	}
	p.recordExpansion(ctx, r, request, text)
	if r.span.GetUntrusted() && request.GetFence() {
		text = marker.Fence(text)
	}
	return &ibidv1.ExpandResponse{Text: []byte(text), Untrusted: r.span.GetUntrusted()}, nil
}

// cleanID accepts an id as it may be copied: with spaces, or inside its marker.
func cleanID(id string) string {
	if ids := dedup.MarkerIDs(id); len(ids) > 0 {
		id = ids[0]
	}
	id = strings.Trim(strings.TrimPrefix(strings.TrimSpace(id), "ibid"), " :\"'")
	return id[:min(len(id), maxIDBytes)]
}

func selectLines(text string, span *stored.Reference, request *ibidv1.ExpandRequest) (string, error) {
	if request.GetFromLine() == 0 && request.GetToLine() == 0 && request.GetPattern() == "" {
		return text, nil
	}
	pattern, err := regexp.Compile(request.GetPattern())
	if err != nil {
		return "", fmt.Errorf("%w: the pattern is not a regular expression: %w", ErrInvalid, err)
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	first := int64(max(span.GetFirstLine(), 1))
	last := first + int64(len(lines)) - 1
	from, to := max(int64(request.GetFromLine()), first), min(int64(cmp.Or(request.GetToLine(), math.MaxUint32)), last)
	if from > to {
		return "", fmt.Errorf("%w: that range has none of the marker's lines, which are %d-%d", ErrInvalid, first, last)
	}
	var selected []string
	for number := from; number <= to; number++ {
		line := lines[number-first]
		if !pattern.MatchString(strings.TrimSuffix(line, "\r")) {
			continue
		}
		if request.GetPattern() != "" && !span.GetHasGutter() {
			line = strconv.FormatInt(number, 10) + ":" + line
		}
		selected = append(selected, line)
	}
	return strings.Join(selected, "\n"), nil
}
