package tidy_test

import (
	"github.com/ibid/ibid/internal/pipeline/stage/tidy"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

type toolResult struct {
	Tool      string
	Arguments []byte
	Text      string
	Failed    bool
}

func apply(r toolResult) string {
	return tidy.Apply(tidy.Result{Output: toolcall.Expect(r.Tool, r.Arguments), Text: r.Text, Failed: r.Failed})
}
