package lean_test

import (
	"github.com/ibid/ibid/internal/pipeline/stage/lean"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
)

type toolResult struct {
	Tool      string
	Arguments []byte
	Text      string
	Failed    bool
	FirstLine int
}

func shortenResult(r toolResult, options lean.Options) (string, []marker.Span) {
	output := toolcall.Expect(r.Tool, r.Arguments)
	return lean.Shorten(lean.Result{Output: output, Text: r.Text, Failed: r.Failed, FirstLine: r.FirstLine}, options)
}
