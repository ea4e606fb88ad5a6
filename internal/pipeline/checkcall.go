package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
)

const rewrittenSecretReason = "Not run: the user's rule would change this call, " +
	"and cannot while its arguments hold a secret. Call it without one."

// Call is a tool call that is about to run, with what the host lets a plugin do to it.
type Call struct {
	Tool, CallID            string
	Arguments               []byte
	CanRewrite, CanSwapTool bool
}

// CallVerdict says whether and how a call may run. The zero CallVerdict is no objection.
type CallVerdict struct {
	BlockReason string
	Arguments   []byte
	Tool        string
}

func blocked(reason string) CallVerdict {
	return CallVerdict{BlockReason: strings.ToValidUTF8(reason, "\ufffd")}
}

// CheckCall says whether a tool call may run, and how. Markers are guarded under
// every profile, since the context may hold some from before.
func (p *Pipeline) CheckCall(ctx context.Context, target Target, call Call) (CallVerdict, error) {
	s, err := p.newScope(target)
	if err != nil {
		return CallVerdict{}, err
	}
	read := toolcall.Read(call.Tool, call.Arguments)
	if strings.HasSuffix(read.Name, marker.ExpandTool) {
		return CallVerdict{}, nil
	}
	verdict, err := p.guardMarkers(ctx, s, call, read.Path)
	if err != nil || verdict.BlockReason != "" {
		return verdict, err
	}
	if s.policyFor(read).ChoseObserve || !command.Wants(s.config.Command, config.CallEvent) {
		return verdict, nil
	}
	return askAboutCall(ctx, s, call, verdict), nil
}

// askAboutCall adds the user's command's answer to the guard's verdict.
func askAboutCall(ctx context.Context, s *scope, call Call, verdict CallVerdict) CallVerdict {
	arguments := call.Arguments
	if verdict.Arguments != nil {
		arguments = verdict.Arguments
	}
	event := s.event(config.CallEvent)
	event.Tool, event.CallID, event.Args = call.Tool, call.CallID, s.redacted(arguments)
	answer := command.Ask(ctx, s.config.Command, event)
	if sameJSON(answer.Args, event.Args) {
		answer.Args = nil
	}
	if answer.Tool != call.Tool {
		verdict.Tool = answer.Tool
	}
	switch {
	case answer.Block != "":
		return blocked(s.redactor.Text(answer.Block))
	case marker.HoldsPlaceholder(string(answer.Args)):
		return blocked(rewrittenSecretReason)
	case verdict.Tool != "" && !call.CanSwapTool:
		return blocked(fmt.Sprintf("Not run: the user's rule says to use the %s tool for this.", answer.Tool))
	case answer.Args != nil && !call.CanRewrite:
		return blocked("Not run: the user's rule says to call it with these arguments: " + string(s.redacted(answer.Args)))
	case answer.Args != nil:
		verdict.Arguments = answer.Args
	}
	return verdict
}

func sameJSON(a, b []byte) bool {
	first, second := jsontext.Value(slices.Clone(a)), jsontext.Value(slices.Clone(b))
	asValues := []jsontext.Options{jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)}
	return first.Format(asValues...) == nil && second.Format(asValues...) == nil && bytes.Equal(first, second)
}
