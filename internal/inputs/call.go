// Package inputs decides about what flows away from the model and from the user:
// tool calls and prompts.
package inputs

import (
	"context"
	"fmt"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/expandtool"
	"github.com/ibid/ibid/internal/toolcall"
	"github.com/ibid/ibid/internal/usercommand"
	"github.com/ibid/ibid/store"
)

// maxMarkers bounds the lookups for one call.
const maxMarkers = 1000

// Checker decides for one tenant under one config.
type Checker struct {
	Store  store.Store
	Tenant string
	Config *config.Config
	// Observing leaves out the user's own rules. Markers are still guarded: the
	// context may hold some from before.
	Observing bool
}

// CheckCall says whether a tool call may run, and how.
func (c Checker) CheckCall(ctx context.Context, request *ibidv1.CheckToolCallRequest) (*ibidv1.CheckToolCallResponse, error) {
	if reason, err := c.guardMarkers(ctx, request); err != nil || reason != "" {
		return &ibidv1.CheckToolCallResponse{BlockReason: reason}, err
	}
	if c.Observing {
		return &ibidv1.CheckToolCallResponse{}, nil
	}
	answer := usercommand.Ask(ctx, c.Config.Command, usercommand.Event{
		Event: config.CallEvent, Host: request.GetSettings().GetHost(), Session: request.GetSession(), Context: request.GetContext(),
		Tool: request.GetTool(), CallID: request.GetCallId(), Args: request.GetArguments(),
	})
	if answer.Tool == request.GetTool() {
		answer.Tool = ""
	}
	switch {
	case answer.Block != "":
		return &ibidv1.CheckToolCallResponse{BlockReason: answer.Block}, nil
	case answer.Tool != "" && !request.GetCanSwapTool():
		return &ibidv1.CheckToolCallResponse{BlockReason: fmt.Sprintf("The user's rule says to use the %s tool for this.", answer.Tool)}, nil
	case answer.Args != nil && !request.GetCanRewrite():
		return &ibidv1.CheckToolCallResponse{BlockReason: strings.ToValidUTF8("The user's rule says to call it with these arguments: "+string(answer.Args), "?")}, nil
	}
	return &ibidv1.CheckToolCallResponse{Arguments: answer.Args, Tool: answer.Tool}, nil
}

// guardMarkers keeps a model from writing a marker where its text belongs.
func (c Checker) guardMarkers(ctx context.Context, request *ibidv1.CheckToolCallRequest) (reason string, err error) {
	ids := dedup.MarkerIDs(string(request.GetArguments()))
	if len(ids) == 0 || strings.HasSuffix(toolcall.Read(request.GetTool(), request.GetArguments()).Label, expandtool.Name) {
		return "", nil
	}
	ids = ids[:min(len(ids), maxMarkers)]
	issued, err := c.Store.References(ctx, c.Tenant, ids)
	if err != nil {
		return "", fmt.Errorf("look up markers: %w", err)
	}
	for _, id := range ids {
		if _, ok := issued[id]; ok {
			return fmt.Sprintf("Not run: the arguments hold the ibid marker with id %s. A marker only stands for text that you were "+
				"shown earlier, and is in no file. Put that text in its place and call again. The %s tool returns it, given the id.",
				id, expandtool.Name), nil
		}
	}
	return "", nil
}
