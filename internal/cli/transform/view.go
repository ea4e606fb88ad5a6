package transform

import (
	"fmt"
	"io"
	"strings"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/terminal"
)

const labelWidth = 52

// NewView shows each result's markers and saving to a person. kept says that the
// markers can be expanded afterwards.
func NewView(w io.Writer, kept bool) Output { return &view{w: w, kept: kept} }

type view struct {
	w                io.Writer
	kept             bool
	results, in, out int
	firstID          string
}

func (v *view) Result(e event.Event, reply client.Reply) error {
	v.results++
	v.in += reply.TokensIn
	v.out += reply.TokensOut
	label := toolcall.Read(e.Tool, e.Args).Label
	if e.Context != event.MainContext {
		label = e.Context + ": " + label
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%-*s %7s", labelWidth, terminal.Line(label), terminal.Number(reply.TokensIn))
	switch {
	case reply.TokensOut < reply.TokensIn:
		fmt.Fprintf(&text, " → %s tokens\n", terminal.Number(reply.TokensOut))
	case reply.PassReason != "":
		fmt.Fprintf(&text, " tokens (%s)\n", strings.ReplaceAll(reply.PassReason, "_", " "))
	default:
		text.WriteString(" tokens\n")
	}
	for _, r := range reply.References {
		if v.firstID == "" {
			v.firstID = r.ID
		}
		fmt.Fprintf(&text, "    %s\n", terminal.Line(r.Marker))
	}
	_, err := io.WriteString(v.w, text.String())
	return err
}

func (v *view) End() error {
	summary := fmt.Sprintf("\nResults: %s. Tokens: %s → %s, %s saved.\n",
		terminal.Number(v.results), terminal.Number(v.in), terminal.Number(v.out), terminal.Percent(v.in-v.out, v.in))
	if v.kept && v.firstID != "" {
		summary += "To get a marker's text back: ibid expand " + v.firstID + "\n"
	}
	_, err := io.WriteString(v.w, summary)
	return err
}
