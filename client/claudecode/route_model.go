package claudecode

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/ibid/ibid/dedup"
)

// sighting is what the scripted model was sent.
type sighting struct {
	// hasModule means that the host offered the hooks module's tool.
	hasModule         bool
	repeat, expansion string
}

// scriptedModel prints the probe's file twice, and expands the marker that it gets.
type scriptedModel struct {
	mutex sync.Mutex
	seen  sighting
}

func (m *scriptedModel) sighting() sighting {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.seen
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a request that broke off has no tools, and gets the last answer
	tool, input := m.nextCall(body)
	block := object{"type": "text", "text": ""}
	delta, stop := object{"type": "text_delta", "text": "Done."}, "end_turn"
	if tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(encode(input))}, "tool_use"
	}
	usage := object{"input_tokens": 0, "output_tokens": 0}
	message := object{
		"id": "msg_" + rand.Text(), "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
}

// nextCall returns no tool when the script has ended, and for the host's side requests.
func (m *scriptedModel) nextCall(body []byte) (tool string, input object) {
	request, _ := decode[fields](body)
	var offered, results []string
	for _, definition := range field[[]fields](request, "tools") {
		offered = append(offered, field[string](definition, "name"))
	}
	if !slices.Contains(offered, "Bash") {
		return "", nil
	}
	for _, message := range field[[]fields](request, "messages") {
		for _, block := range field[[]fields](message, "content") {
			if field[string](block, "type") == "tool_result" {
				results = append(results, resultText(block))
			}
		}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.seen.hasModule = slices.Contains(offered, moduleExpand)
	switch len(results) {
	case 0, 1:
		return "Bash", object{"command": "cat " + probeFile}
	case 2:
		m.seen.repeat = results[1]
		return m.expandCall()
	}
	m.seen.expansion = results[2]
	return "", nil
}

func (m *scriptedModel) expandCall() (tool string, input object) {
	ids := dedup.MarkerIDs(m.seen.repeat)
	switch {
	case len(ids) == 0:
		return "", nil
	case m.seen.hasModule:
		return moduleExpand, object{"id": ids[0]}
	}
	return mcpExpand, object{"id": ids[0]}
}

func resultText(result fields) string {
	text := field[string](result, "content")
	for _, block := range field[[]fields](result, "content") {
		text += field[string](block, "text")
	}
	return text
}
