package transform

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// NewLines writes one JSON line for each result, in a single write.
func NewLines(w io.Writer, withReferences bool) Output { return lines{w, withReferences} }

type lines struct {
	w              io.Writer
	withReferences bool
}

func (lines) End() error { return nil }

// Result cuts the output from the input's own spelling, because decoding loses
// half a surrogate pair, which JavaScript hosts leave where they cut a string.
func (l lines) Result(e event.Event, reply client.Reply) error {
	unfolded, literal := reply.Unfolded(), e.Literal
	if literal == "" || unfolded != e.Text {
		literal = jsonx.Encode(unfolded)
	}
	offsets, at := jsonx.NewOffsets(literal), 0
	var text strings.Builder
	var references []string
	for _, r := range reply.References {
		start, end := offsets.Raw(r.Start), offsets.Raw(r.Start+len(r.Text))
		marker := jsonx.Encode(r.Marker)
		text.WriteString(literal[at:start])
		text.WriteString(marker)
		reference := fmt.Sprintf(`{"id":"%s","marker":"%s","text":"%s"}`, r.ID, marker, literal[start:end])
		references = append(references, reference)
		at = end
	}
	text.WriteString(literal[at:])

	line := fmt.Appendf(nil, `{"call_id":"%s","text":"%s","tokens_in":%d,"tokens_out":%d`,
		jsonx.Encode(e.CallID), text.String(), reply.TokensIn, reply.TokensOut)
	if l.withReferences {
		line = fmt.Appendf(line, `,"refs":[%s]`, strings.Join(references, ","))
		if unfolded != e.Text {
			line = fmt.Appendf(line, `,"filtered":"%s"`, literal)
		}
	}
	_, err := l.w.Write(append(validUTF8(jsonl.EscapeControls(line)), "}\n"...))
	return err
}

// validUTF8 puts U+FFFD for each bad byte, as the token count does.
func validUTF8(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	return []byte(string([]rune(string(data))))
}
