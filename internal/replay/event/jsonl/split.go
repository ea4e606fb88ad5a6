// Package jsonl cuts a stream of JSON objects into records. A JSON decoder
// cannot go on after a syntax error; cutting first confines one to its line.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

// Record is one object, or whatever stood in the place of one.
type Record struct {
	// Line is where the record begins, counted from 1.
	Line int
	// Data is not empty, need not be valid JSON, and is overwritten by the next record.
	Data []byte
	// First marks the first element of an array.
	First bool
}

// Split yields each record of r as soon as its last line is in. Objects may
// share a line, be pretty-printed, or be the elements of an array. An error
// comes from r, and is the last thing yielded.
func Split(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		s := splitter{yield: yield}
		in := bufio.NewReaderSize(r, 64<<10)
		var line []byte
		for {
			part, err := in.ReadSlice('\n')
			line = append(line, part...)
			switch {
			case errors.Is(err, bufio.ErrBufferFull):
				continue
			case err != nil && !errors.Is(err, io.EOF):
				yield(Record{}, err)
				return
			}
			if !s.feed(line) {
				return
			}
			if err != nil {
				s.finish()
				return
			}
			line = line[:0]
		}
	}
}

// splitter's methods report false once the consumer has had enough.
type splitter struct {
	yield func(Record, error) bool
	line  int
	// arrayLine is where the outermost open array of records began.
	arrayLine int
	// arrays is how many are open, and opened says that the innermost is still empty.
	arrays int
	opened bool

	// A pretty-printed object is under way while depth is above 0.
	open          Record
	depth, indent int
}

func (s *splitter) feed(line []byte) bool {
	s.line++
	rest := skipSpace(line)
	indent := len(line) - len(bytes.TrimLeft(line, " \t"))
	if s.depth > 0 {
		end := 0
		// Any other line starts afresh, so a stray brace swallows no record.
		if len(rest) == 0 || indent > s.indent || bytes.ContainsAny(rest[:1], `"}]`) {
			end, s.depth = closing(line, s.depth)
			s.open.Data = append(s.open.Data, line[:end]...)
			if s.depth > 0 {
				return true
			}
		}
		s.depth, rest = 0, skipSpace(line[end:])
		if !s.yield(s.open, nil) {
			return false
		}
	}
	for len(rest) > 0 {
		size, goOn := s.take(rest, indent)
		if !goOn {
			return false
		}
		rest = skipSpace(rest[size:])
	}
	return true
}

// take handles the bracket, comma or record that the rest of a line begins with, and returns its size.
func (s *splitter) take(rest []byte, indent int) (size int, goOn bool) {
	c, after := rest[0], skipSpace(rest[1:])
	switch {
	case c == '[' && opensRecords(after):
		if s.arrays == 0 {
			s.arrayLine = s.line
		}
		s.arrays++
		s.opened = true
	case c == ',' && s.arrays > 0:
	case c == ']' && s.arrays > 0:
		s.arrays--
		s.opened = false
	case c == '{' && len(after) == 0:
		s.open = Record{s.line, append(s.open.Data[:0], rest...), s.opened}
		s.depth, s.indent, s.opened = 1, indent, false
	default:
		size = len(rest)
		if c == '{' {
			size, _ = closing(rest, 0)
		}
		record := Record{s.line, bytes.TrimRight(rest[:size], "\r\n"), s.opened}
		s.opened = false
		return size, s.yield(record, nil)
	}
	return 1, true
}

// opensRecords says whether what follows a bracket can be objects, or arrays of them.
func opensRecords(after []byte) bool {
	if len(after) > 0 && after[0] == '[' {
		after = skipSpace(after[1:])
	}
	return len(after) == 0 || after[0] == '{'
}

// finish yields what was left open, so that a cut-off file does not pass for whole.
func (s *splitter) finish() {
	switch {
	case s.depth > 0:
		s.yield(s.open, nil)
	case s.arrays > 0:
		s.yield(Record{Line: s.arrayLine, Data: []byte("[")}, nil)
	}
}

// skipSpace also skips the byte order marks that joining files leaves behind.
func skipSpace(b []byte) []byte { return bytes.TrimLeft(b, " \t\r\n\ufeff") }

// closing follows braces from depth. It returns the offset after the one that
// closes the outermost, or else len(line) and the depth still open.
func closing(line []byte, depth int) (end, open int) {
	for at := 0; at < len(line); at++ {
		switch line[at] {
		case '"':
			at = closingQuote(line, at)
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return at + 1, 0
			}
		}
	}
	return len(line), depth
}

// closingQuote returns where the string that opens at start closes, or len(b).
func closingQuote(b []byte, start int) int {
	for at := start; ; {
		next := bytes.IndexByte(b[at+1:], '"')
		if next < 0 {
			return len(b)
		}
		at += 1 + next
		backslashes := 0
		for b[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}
