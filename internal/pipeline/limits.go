package pipeline

import (
	"fmt"
	"slices"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// The limits are the API's. Nothing else here knows of that package.
const (
	maxResultBytes = ibidv1.MaxResultBytes
	maxResultLines = ibidv1.MaxResultLines
	maxNameBytes   = ibidv1.MaxNameBytes
	maxJSONDepth   = ibidv1.MaxJSONDepth
)

func checkNames(target Target) error {
	if target.Session == "" {
		return fmt.Errorf("%w: the session is missing", ErrInvalid)
	}
	if max(len(target.Session), len(target.Context)) > maxNameBytes {
		return fmt.Errorf("%w: a session or context name is over %d bytes", ErrInvalid, maxNameBytes)
	}
	return nil
}

// checkResult refuses a result before any work is done on it.
func checkResult(result Result) error {
	size, lines := 0, 0
	for _, text := range result.Blocks {
		size += len(text)
		if size > maxResultBytes {
			return fmt.Errorf("%w: the result is over %d MiB", ErrInvalid, maxResultBytes>>20)
		}
		lines += countLines(text)
	}
	switch {
	case lines > maxResultLines:
		return fmt.Errorf("%w: the result is over %d lines", ErrInvalid, maxResultLines)
	case tooDeep(string(result.Arguments)) || slices.ContainsFunc(result.Blocks, tooDeep):
		return fmt.Errorf("%w: the JSON is nested over %d deep", ErrInvalid, maxJSONDepth)
	case len(result.CallID) > maxNameBytes:
		return fmt.Errorf("%w: the call id is over %d bytes", ErrInvalid, maxNameBytes)
	case result.FirstLine > 0 && len(result.Blocks) != 1:
		return fmt.Errorf("%w: first_line needs exactly one text block, not %d", ErrInvalid, len(result.Blocks))
	}
	return nil
}

// fitsLimits reports whether a text that the caller showed may become a source.
func fitsLimits(text string) bool {
	return len(text) <= maxResultBytes && countLines(text) <= maxResultLines
}

// countLines also counts the lines inside JSON strings.
func countLines(text string) int { return strings.Count(text, "\n") + strings.Count(text, `\n`) }

func tooDeep(text string) bool { return jsonx.NestedOver(text, maxJSONDepth) }
