package pipeline

import (
	"bytes"
	"fmt"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// checkLimits refuses a result before any work is done on it.
func checkLimits(request *ibidv1.TransformToolResultRequest) error {
	size, lines, deep := 0, 0, tooDeep(request.GetArguments())
	for _, block := range request.GetContent() {
		if size += len(block.GetText()); size > ibidv1.MaxResultBytes {
			return fmt.Errorf("%w: the result is over %d MiB", ErrInvalid, ibidv1.MaxResultBytes>>20)
		}
		lines, deep = lines+countLines(block.GetText()), deep || tooDeep(block.GetText())
	}
	switch {
	case lines > ibidv1.MaxResultLines:
		return fmt.Errorf("%w: the result is over %d lines", ErrInvalid, ibidv1.MaxResultLines)
	case deep:
		return fmt.Errorf("%w: the JSON is nested over %d deep", ErrInvalid, ibidv1.MaxJSONDepth)
	case len(request.GetCallId()) > ibidv1.MaxNameBytes:
		return fmt.Errorf("%w: the call id is over %d bytes", ErrInvalid, ibidv1.MaxNameBytes)
	}
	return nil
}

// fitsLimits reports whether a text that the caller showed may become a source.
func fitsLimits(text []byte) bool {
	return len(text) <= ibidv1.MaxResultBytes && countLines(text) <= ibidv1.MaxResultLines
}

func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte(`\n`))
}

// tooDeep follows text only as far as it looks like JSON, so that a log's
// unpaired brackets do not count.
func tooDeep(text []byte) bool {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '[' || c == '{':
			if depth++; depth > ibidv1.MaxJSONDepth {
				return true
			}
		case c == ']' || c == '}':
			depth--
		case c == '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case bytes.IndexByte([]byte(" \t\r\n,:0123456789+-.Etruefalsn"), c) < 0:
			return false
		}
	}
	return false
}
