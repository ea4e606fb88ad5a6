package event

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// ErrCutShort is the cause in a LineError whose JSON stops early, as while a host is writing it.
var ErrCutShort = errors.New("not valid JSON: it ends before a quote or bracket is closed")

// LineError is a line that could not be read. The lines after it still can.
type LineError struct {
	Line int
	Err  error
}

// NewLineError blames record for err, putting a JSON syntax error in plain words.
func NewLineError(record jsonl.Record, err error) *LineError {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = ErrCutShort
	case errors.As(err, &syntax):
		before := record.Data[:min(int(syntax.ByteOffset), len(record.Data))]
		record.Line += bytes.Count(before, []byte("\n"))
		err = fmt.Errorf("not valid JSON: %w", syntax.Err)
	}
	return &LineError{Line: record.Line, Err: err}
}

// Error is safe to print on a terminal, whatever the line held.
func (e *LineError) Error() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, fmt.Sprintf("line %d: %v", e.Line, e.Err))
}

func (e *LineError) Unwrap() error { return e.Err }
