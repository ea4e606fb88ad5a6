package wire

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/body"
)

// maxEventBytes bounds one event of a stream, or a reply that is not streamed. A larger one is not read.
const maxEventBytes = 8 << 20

// telling are the words of which an event must have one to be worth parsing.
var telling = [][]byte{[]byte(`"usage`), []byte(`"input_transformations"`), []byte(`"error"`)}

type framing int

const (
	undecided framing = iota
	oneDocument
	eventStream
)

// UsageReader finds what was billed in a copy of a provider's reply. It is not for concurrent use.
type UsageReader struct {
	readUsage func(*llm.Usage, body.Value) bool
	framing   framing
	// event holds the lines of the event in progress, or all of a reply that is not streamed.
	event    []byte
	tooLarge bool
	// midLine means that the current line has text, and afterReturn that the last byte was a carriage return.
	midLine, afterReturn bool

	usage llm.Usage
	found bool
}

// NewUsageReader reads the reply to a request for this URL path. It must be given the decompressed bytes.
func NewUsageReader(path, contentType string) *UsageReader {
	reader := &UsageReader{}
	if e, known := endpointOf(path); known && !e.dryRun {
		reader.readUsage = e.readUsage
	}
	if strings.HasPrefix(strings.ToLower(contentType), "text/event-stream") {
		reader.framing = eventStream
	}
	return reader
}

// Write takes the next part of the reply. It never fails.
func (r *UsageReader) Write(data []byte) (int, error) {
	if r.readUsage == nil {
		return len(data), nil
	}
	if r.framing == undecided {
		r.framing = framingOf(data)
	}
	switch r.framing {
	case oneDocument:
		r.keep(data)
	case eventStream:
		r.splitEvents(data)
	case undecided:
	}
	return len(data), nil
}

// framingOf goes by the first byte, since some providers stream without saying so in a header.
func framingOf(data []byte) framing {
	data = bytes.TrimLeft(data, " \t\r\n\ufeff")
	switch {
	case len(data) == 0:
		return undecided
	case data[0] == '{' || data[0] == '[':
		return oneDocument
	}
	return eventStream
}

func (r *UsageReader) keep(data []byte) {
	r.tooLarge = r.tooLarge || len(r.event)+len(data) > maxEventBytes
	if !r.tooLarge {
		r.event = append(r.event, data...)
	}
}

// splitEvents ends an event at each empty line. A line ends with CR, LF or both.
func (r *UsageReader) splitEvents(data []byte) {
	for len(data) > 0 {
		end := bytes.IndexAny(data, "\r\n")
		if end < 0 {
			end = len(data)
		}
		if end > 0 {
			r.keep(data[:end])
			r.midLine = true
			r.afterReturn = false
		}
		if end == len(data) {
			return
		}
		if data[end] == '\r' || !r.afterReturn {
			r.endLine()
		}
		r.afterReturn = data[end] == '\r'
		data = data[end+1:]
	}
}

func (r *UsageReader) endLine() {
	if r.midLine {
		r.keep([]byte{'\n'})
	} else {
		r.endEvent()
	}
	r.midLine = false
}

func (r *UsageReader) endEvent() {
	if !r.tooLarge && isTelling(r.event) {
		r.read(r.event)
	}
	r.event = r.event[:0]
	r.tooLarge = false
}

func isTelling(event []byte) bool {
	for _, word := range telling {
		if bytes.Contains(event, word) {
			return true
		}
	}
	return false
}

func (r *UsageReader) read(event []byte) {
	if r.framing == eventStream {
		event = dataOf(event)
	}
	root, err := body.Parse(event)
	if err != nil {
		return
	}
	// Unless it is asked for events, Gemini streams one array of chunks.
	for chunk := range root.Objects() {
		if r.readUsage(&r.usage, chunk) {
			r.found = true
		}
	}
}

// dataOf joins the data lines of a server-sent event.
func dataOf(event []byte) []byte {
	var data []byte
	for line := range bytes.Lines(bytes.TrimPrefix(event, []byte("\ufeff"))) {
		if value, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, value...)
		}
	}
	return data
}

// Usage returns what the reply said, once it has ended or broken off with this HTTP status.
// A refusal bills nothing, and counts only if its cause was voided thinking.
func (r *UsageReader) Usage(status int) (llm.Usage, bool) {
	r.endEvent()
	if status >= http.StatusMultipleChoices {
		return llm.Usage{ThinkingVoided: r.usage.ThinkingVoided}, r.usage.ThinkingVoided
	}
	return r.usage, r.found
}
