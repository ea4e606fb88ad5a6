package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/stage/annotate"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
	"github.com/ibid/ibid/internal/pipeline/stage/redact"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
)

// maxMarkers bounds the lookups for one call.
const maxMarkers = 1000

const (
	markerReason = "Not run: the arguments hold the ibid marker with id %s. A marker only stands for text, and is in no file. " +
		"Put that text in its place and call again. The " + marker.Name + " tool returns it, given the id."
	placeholderReason = "Not run: the arguments hold ibid's placeholder for a redacted secret. It is in no file, and writing it " +
		"would destroy the secret. Leave that part out, for example by editing only the lines around it."
	noteReason            = "Not run: the arguments hold a note that ibid added to a result. It is in no file. Leave it out and call again."
	rewrittenSecretReason = "Not run: the user's rule would change this call, and cannot while its arguments hold a secret. Call it without one."
)

// CheckCall says whether a tool call may run, and how. Markers are guarded under
// every profile, since the context may hold some from before.
func (p *Pipeline) CheckCall(ctx context.Context, tenant string, request *ibidv1.CheckToolCallRequest) (*ibidv1.CheckToolCallResponse, error) {
	s, err := p.newScope(tenant, request)
	if err != nil {
		return nil, err
	}
	call := toolcall.Read(request.GetTool(), request.GetArguments())
	if strings.HasSuffix(call.Name, marker.Name) {
		return &ibidv1.CheckToolCallResponse{}, nil
	}
	verdict, err := p.guardMarkers(ctx, s, request, call)
	if err != nil || verdict.BlockReason != "" || s.policyFor(call).Profile == config.Observe || !command.Wants(s.config.Command, config.CallEvent) {
		return verdict, err
	}
	event := s.event(config.CallEvent)
	event.Tool, event.CallID, event.Args = request.GetTool(), request.GetCallId(), request.GetArguments()
	if verdict.Arguments != nil {
		event.Args = verdict.Arguments
	}
	event.Args = s.redacted(event.Args)
	answer := command.Ask(ctx, s.config.Command, event)
	if sameJSON(answer.Args, event.Args) {
		answer.Args = nil
	}
	if answer.Tool != request.GetTool() {
		verdict.Tool = answer.Tool
	}
	switch {
	case answer.Block != "":
		return blocked(s.redactor.Text(answer.Block)), nil
	case redact.HoldsPlaceholder(string(answer.Args)):
		return blocked(rewrittenSecretReason), nil
	case verdict.Tool != "" && !request.GetCanSwapTool():
		return blocked(fmt.Sprintf("Not run: the user's rule says to use the %s tool for this.", answer.Tool)), nil
	case answer.Args != nil && !request.GetCanRewrite():
		return blocked("Not run: the user's rule says to call it with these arguments: " + string(s.redacted(answer.Args))), nil
	case answer.Args != nil:
		verdict.Arguments = answer.Args
	}
	return verdict, nil
}

func sameJSON(a, b []byte) bool {
	first, second := jsontext.Value(slices.Clone(a)), jsontext.Value(slices.Clone(b))
	asValues := []jsontext.Options{jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)}
	return first.Format(asValues...) == nil && second.Format(asValues...) == nil && bytes.Equal(first, second)
}

func blocked(reason string) *ibidv1.CheckToolCallResponse {
	return &ibidv1.CheckToolCallResponse{BlockReason: strings.ToValidUTF8(reason, "\ufffd")}
}

// guardMarkers keeps a model from writing a marker where its text belongs.
func (p *Pipeline) guardMarkers(ctx context.Context, s scope, request *ibidv1.CheckToolCallRequest, call toolcall.Call) (*ibidv1.CheckToolCallResponse, error) {
	arguments := string(request.GetArguments())
	if redact.HoldsPlaceholder(arguments) {
		return blocked(placeholderReason), nil
	}
	if s.annotates() && strings.Contains(arguments, annotate.Opening) {
		return blocked(noteReason), nil
	}
	ids := dedup.MarkerIDs(arguments)
	issued, damaged, err := loadSoundReferences(ctx, p.store, s.key.Session.Tenant, ids[:min(len(ids), maxMarkers)])
	if len(damaged) > 0 {
		return blocked(fmt.Sprintf(markerReason, damaged[0])), nil
	}
	if err != nil || len(issued) == 0 {
		return &ibidv1.CheckToolCallResponse{}, err
	}
	// Only in a file's content: in a command, the text would be run.
	if s.config.Input.Markers == config.RestoreMarkers && request.GetCanRewrite() && call.Path != "" && len(ids) <= maxMarkers {
		arguments = toolcall.RewriteContent(arguments, func(content string) string { return p.restoreLines(ctx, content, restorable(issued, call.Path)) })
	}
	for _, id := range dedup.MarkerIDs(arguments) {
		if issued[id] != nil {
			return blocked(fmt.Sprintf(markerReason, id)), nil
		}
	}
	if redact.HoldsPlaceholder(arguments) {
		return blocked(placeholderReason), nil
	}
	return &ibidv1.CheckToolCallResponse{Arguments: []byte(arguments)}, nil
}

// restorable leaves out the lines of a diff if the file is a patch, which needs their signs.
func restorable(issued map[string]*reference, file string) map[string]*reference {
	if !slices.Contains([]string{".patch", ".diff"}, strings.ToLower(path.Ext(file))) {
		return issued
	}
	unsigned := maps.Clone(issued)
	maps.DeleteFunc(unsigned, func(_ string, r *reference) bool { return r.span.GetSigned() })
	return unsigned
}

// restoreLines puts back the bare text of each marker that is a line of its own.
// Any that it cannot restore for sure stays, and blocks the call.
func (p *Pipeline) restoreLines(ctx context.Context, content string, issued map[string]*reference) string {
	var out strings.Builder
	for line := range strings.Lines(content) {
		marker := strings.TrimSpace(line)
		ids := dedup.MarkerIDs(marker)
		if len(ids) == 1 && issued[ids[0]] != nil && strings.HasPrefix(marker, "[ibid "+ids[0]) && strings.HasSuffix(marker, "]") {
			if bare, ok := issued[ids[0]].bareText(ctx, p.store); ok {
				ending := line[len(strings.TrimRight(line, "\r\n")):]
				if ending == "\n" && strings.Count(bare, "\r\n") >= max(strings.Count(bare, "\n"), 1) {
					ending = "\r\n"
				}
				line = bare + ending
			}
		}
		out.WriteString(line)
	}
	return out.String()
}
