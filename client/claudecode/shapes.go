package claudecode

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// Past these sizes in characters, the host saves a result to a file and shows a preview.
const (
	previewChars   = 2000
	grepSpillChars = 20_000
	spillChars     = 50_000
)

// replaceableTools are the built-in ones that recordOf knows.
var replaceableTools = []string{"Read", "Bash", "PowerShell", "Grep", "Glob", "WebFetch", "Agent"}

// record is the text in a tool's structured output. The host drops a replacement
// of any other shape, so the function "with" changes that text and nothing else.
type record struct {
	client.ToolResult
	with func(client.Reply) any
}

// fields keeps the values that are not touched as they were written.
type fields map[string]jsontext.Value

func decode[T any](value jsontext.Value) (decoded T, ok bool) {
	ok = value.Kind() != 'n' && json.Unmarshal(value, &decoded, jsonx.Lenient) == nil
	return decoded, ok
}

func field[T any](f fields, key string) T {
	value, _ := decode[T](f[key])
	return value
}

func encode(value any) jsontext.Value {
	// Text, numbers and decoded JSON always encode.
	data, _ := json.Marshal(value, jsonx.Lenient, json.Deterministic(true))
	return data
}

func (f fields) set(key string, value any) fields {
	f[key] = encode(value)
	return f
}

func spillsOver(chars int) client.SizeCap {
	return client.SizeCap{MaxChars: chars, HeadChars: previewChars}
}

// recordOf fails for a tool whose output has no known place for text.
func recordOf(call toolCall) (r record, ok bool) {
	if strings.HasPrefix(call.Tool, "mcp__") {
		r, ok = blocksRecord(call.Response)
		r.SizeCap = spillsOver(spillChars)
		return r, ok
	}
	output, _ := decode[fields](call.Response)
	switch call.Tool {
	case "Read":
		return readRecord(output)
	case "Bash", "PowerShell":
		return shellRecord(output)
	case "Grep", "Glob":
		r, ok = textRecord(output, "content")
		if !ok {
			r, ok = namesRecord(output)
		}
		r.SizeCap = spillsOver(grepSpillChars)
	case "WebFetch":
		r, ok = textRecord(output, "result")
		r.SizeCap = spillsOver(spillChars)
	case "Agent", "Task":
		r, ok = blocksRecord(output["content"])
		blocks := r.with
		r.SizeCap = spillsOver(spillChars)
		r.with = func(reply client.Reply) any { return output.set("content", blocks(reply)) }
	}
	return r, ok
}

// textRecord has a block for the first key, and for each other one that holds text.
func textRecord(output fields, keys ...string) (r record, ok bool) {
	var used []string
	for i, key := range keys {
		if text, isText := decode[string](output[key]); isText && (i == 0 || text != "") {
			r.Blocks = append(r.Blocks, text)
			used = append(used, key)
		}
	}
	r.with = func(reply client.Reply) any {
		for i, key := range used {
			output.set(key, reply.Blocks[i])
		}
		return output
	}
	return r, len(used) > 0
}

func shellRecord(output fields) (record, bool) {
	r, ok := textRecord(output, "stdout", "stderr")
	if field[string](output, "persistedOutputPath") != "" {
		// The path stays, so the host still shows only a preview of whatever it gets.
		r.SizeCap = spillsOver(previewChars)
	}
	return r, ok && !field[bool](output, "isImage")
}

func namesRecord(output fields) (r record, ok bool) {
	names := field[[]string](output, "filenames")
	r.Blocks = []string{strings.Join(names, "\n")}
	r.with = func(reply client.Reply) any { return output.set("filenames", strings.Split(reply.Text, "\n")) }
	return r, len(names) > 0
}

// readRecord leaves the numbering to the host, which counts up from startLine.
func readRecord(output fields) (record, bool) {
	file := field[fields](output, "file")
	r, ok := textRecord(file, "content")
	// At offset 0 the host counts from zero, but the text starts at the first line.
	r.FirstLine = max(field[int](file, "startLine"), 1)
	r.with = func(reply client.Reply) any {
		if skipped := reply.FirstLine - r.FirstLine; skipped > 0 {
			// With startLine, this says where the page ends.
			file.set("numLines", max(field[int](file, "numLines")-skipped, 1))
		}
		return output.set("file", file.set("startLine", max(reply.FirstLine, 1)).set("content", reply.Text))
	}
	return r, ok && field[string](output, "type") == "text"
}

func blocksRecord(content jsontext.Value) (r record, ok bool) {
	var replace func([]string) any
	r.Blocks, replace = textsOf(content)
	r.with = func(reply client.Reply) any { return replace(reply.Blocks) }
	return r, len(r.Blocks) > 0
}

// textsOf reads a string or a list of content blocks. replace puts other texts in their places.
func textsOf(content jsontext.Value) (texts []string, replace func([]string) any) {
	if text, ok := decode[string](content); ok {
		return []string{text}, func(texts []string) any { return texts[0] }
	}
	blocks, _ := decode[[]fields](content)
	var holders []fields
	for _, block := range blocks {
		if text, ok := decode[string](block["text"]); ok && field[string](block, "type") == "text" {
			texts = append(texts, text)
			holders = append(holders, block)
		}
	}
	return texts, func(texts []string) any {
		for i, block := range holders {
			block.set("text", texts[i])
		}
		return blocks
	}
}
