package simulation

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf16"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

const cutNotice = "\n... cut ...\n"

// callTool plays the host through one tool call, over a link that may lose the reply.
func (w *world) callTool(t *rapid.T, r *reader, c call) {
	w.calls++
	id, input, arguments := fmt.Sprint("c", w.calls), w.files.run(c), toJSON(c)
	asked := &entry{kind: ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT, text: arguments, callID: id, call: c, tokens: w.counter.Count(arguments)}
	r.history = append(r.history, asked)
	if r.evidence == liveList {
		w.sendLiveList(t, r)
	} else {
		w.spent += asked.tokens
	}

	request := &ibidv1.TransformToolResultRequest{
		Session: session, Context: r.name, Evidence: r.outbox, Tool: c.tool(), CallId: id,
		Arguments: []byte(arguments), ArgumentsAreSource: r.evidence != liveList,
		Content: []*ibidv1.Block{{Kind: &ibidv1.Block_Text{Text: []byte(input)}}},
	}
	if c.HostCount {
		request.FirstLine = uint32(c.From + 1)
	}
	if rapid.IntRange(0, 2).Draw(t, "capped") == 2 {
		request.SizeCap = &ibidv1.SizeCap{MaxChars: 1500, HeadChars: 900, TailChars: rapid.Uint32Range(0, 600).Draw(t, "tail")}
	}
	response, err := w.service().TransformToolResult(t.Context(), request)
	must(t, err)
	w.spent += r.unconfirmed + int(response.TokensIn)
	r.outbox, r.unconfirmed = &ibidv1.Evidence{}, 0
	output := w.checkReply(t, r, c, request, response)
	r.replies = append(r.replies, reply{c, input, len(markerIDs(output)) > 0})

	switch fate := rapid.SampledFrom([]string{"arrives", "arrives", "retried", "arrives", "retried after a collection and a restart", "abandoned", "fails open"}).Draw(t, "reply"); fate {
	case "retried after a collection and a restart":
		w.collect(t)
		w.restart(t)
		fallthrough
	case "retried":
		w.checkRetry(t, request, response)
	case "abandoned", "fails open":
		// The client cannot know that its evidence got through, so sends it again.
		r.outbox.Arrived = request.Evidence.Arrived
		if fate == "abandoned" {
			return
		}
		output, response = input, &ibidv1.TransformToolResultResponse{Receipt: "own " + id, FirstLine: request.FirstLine, TokensIn: response.TokensIn}
	}
	w.deliver(t, r, c, output, request, response)
}

func (w *world) checkRetry(t *rapid.T, request *ibidv1.TransformToolResultRequest, first *ibidv1.TransformToolResultResponse) {
	second, err := w.service().TransformToolResult(t.Context(), request)
	must(t, err)
	if !proto.Equal(first, second) {
		t.Fatalf("a retry got\n%v\nafter\n%v", second, first)
	}
	if len(first.References) > 0 {
		w.happened["retry of a fold"] = true
	}
}

func (w *world) deliver(t *rapid.T, r *reader, c call, output string, request *ibidv1.TransformToolResultRequest, response *ibidv1.TransformToolResultResponse) {
	e := &entry{kind: ibidv1.ItemKind_ITEM_KIND_RESULT, callID: request.CallId, call: c}
	parts := applyCap(number(output, response.FirstLine), request.SizeCap)
	if len(parts) > 1 {
		w.happened["cut"] = true
	}
	w.rewrite(e, strings.Join(parts, cutNotice))
	if r.evidence != onlyReceipts && rapid.IntRange(0, 4).Draw(t, "cut unannounced") == 4 {
		w.rewrite(e, cutUnannounced(t, e.text))
	}
	r.history = append(r.history, e)

	item := e.inFull()
	switch item.Receipt = response.Receipt; {
	case r.evidence == liveList:
		w.spent -= int(response.TokensIn)
		w.sendLiveList(t, r)
		return
	case r.evidence == onlyReceipts && !strings.HasPrefix(response.Receipt, "own "):
		item, e.tokens = &ibidv1.Item{Receipt: response.Receipt}, w.count(parts)
	}
	r.outbox.Arrived = append(r.outbox.Arrived, item)
	r.unconfirmed = e.tokens - int(response.TokensIn)
}

func (e *entry) inFull() *ibidv1.Item {
	return &ibidv1.Item{Kind: e.kind, Text: append([]byte{}, e.text...), CallId: e.callID, Tool: e.call.tool(), Arguments: []byte(toJSON(e.call))}
}

// sendLiveList lists digests, then the wanted texts, and may restore the orphans.
func (w *world) sendLiveList(t *rapid.T, r *reader) {
	live := &ibidv1.LiveList{}
	for _, e := range r.history {
		digest := sha256.Sum256([]byte(e.text))
		live.Items = append(live.Items, &ibidv1.Item{Kind: e.kind, Digest: digest[:], CallId: e.callID})
		w.spent, e.charged = w.spent+max(0, e.tokens-e.charged), e.tokens
	}
	request := &ibidv1.ReportContextRequest{Session: session, Context: r.name, Evidence: &ibidv1.Evidence{Live: live}}
	response, err := w.service().ReportContext(t.Context(), request)
	must(t, err)
	if len(response.Wanted) > 0 {
		for _, at := range response.Wanted {
			live.Items[at] = r.history[at].inFull()
		}
		response, err = w.service().ReportContext(t.Context(), request)
		must(t, err)
	}
	w.checkReport(t, r, response)
	if len(response.Orphans) > 0 && rapid.Bool().Draw(t, "restore") && w.restore(r, response.Orphans) {
		w.sendLiveList(t, r)
	}
}

func (w *world) restore(r *reader, orphans []*ibidv1.Orphan) (changed bool) {
	for _, orphan := range orphans {
		for _, e := range r.history {
			if !e.call.HostCount && strings.Contains(e.text, string(orphan.Marker)) {
				w.rewrite(e, strings.Replace(e.text, string(orphan.Marker), string(orphan.Text), 1))
				changed = true
			}
		}
	}
	return changed
}

func number(text string, first uint32) string {
	if first == 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = fmt.Sprintf("%d\t%s", int(first)+i, lines[i])
	}
	return strings.Join(lines, "\n")
}

// applyCap returns the text, or its two ends.
func applyCap(text string, limit *ibidv1.SizeCap) []string {
	units := utf16.Encode([]rune(text))
	if limit == nil || len(units) <= int(limit.MaxChars) {
		return []string{text}
	}
	// Half of a surrogate pair is of no use.
	decode := func(units []uint16) string { return strings.Trim(string(utf16.Decode(units)), "\uFFFD") }
	return []string{decode(units[:limit.HeadChars]), decode(units[len(units)-int(limit.TailChars):])}
}

// cutUnannounced removes some lines from the middle, or half of a single line.
func cutUnannounced(t *rapid.T, text string) string {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 {
		return text[:len(text)/2]
	}
	from := rapid.IntRange(1, len(lines)-2).Draw(t, "cut from")
	to := rapid.IntRange(from+1, len(lines)-1).Draw(t, "cut to")
	return strings.Join(lines[:from], "\n") + cutNotice + strings.Join(lines[to:], "\n")
}

func (w *world) count(parts []string) (tokens int) {
	for _, part := range parts {
		tokens += w.counter.Count(part)
	}
	return tokens
}
