package body

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/text/marker"
)

// shellTools are the names, in lower case, of tools that run a command on the user's machine.
var shellTools = []string{
	"bash", "shell", "powershell", "terminal", "exec", "exec_command", "shell_command", "local_shell",
	"run_shell_command", "run_terminal_cmd", "execute_bash", "execute_command",
}

// Builder collects a request's messages in order. The zero Builder is ready for use.
type Builder struct {
	llm.Request
	// Recorded means that the messages come from a log and are never spliced. A part of
	// a result that is not text then stands as its type, such as "[image]".
	Recorded bool
	// silentTurn means that the model has begun a turn, which has given no message yet.
	silentTurn bool
}

// History returns the member of a request that lists its messages.
func History(request Value, name string) (Value, error) {
	list := request.Get(name)
	if list.ambiguous {
		return Value{}, fmt.Errorf("the request has %q twice", name)
	}
	if !list.IsList() && list.kind() != '{' {
		return Value{}, fmt.Errorf("the request has no list %q", name)
	}
	return list, nil
}

// ModelTurn notes that the model has had a turn, even if it holds neither text nor a call.
// Only then does it become a message, so that it makes no difference if a host drops thinking.
func (b *Builder) ModelTurn() {
	count := len(b.Messages)
	b.silentTurn = count == 0 || !b.Messages[count-1].ByModel()
}

// Compaction notes a summary that the model reads in the place of all before it.
func (b *Builder) Compaction() {
	b.FirstVisible = len(b.Messages)
	b.ModelTurn()
}

// User adds a message for each text. Hosts add texts to a user's turn after they have
// sent it, and that must not change what the earlier ones are known by.
func (b *Builder) User(texts ...Value) {
	for _, text := range texts {
		b.addChangeable(llm.Message{Kind: llm.User}, []Value{text})
	}
}

// Assistant adds a message for each text that is not empty.
func (b *Builder) Assistant(texts ...Value) {
	b.ModelTurn()
	for _, value := range texts {
		if text := value.Text(); text != "" {
			b.add(llm.Message{Kind: llm.Assistant, Blocks: []string{text}}, nil)
		}
	}
}

// Call adds a call of a tool.
func (b *Builder) Call(id, tool string, arguments Value) {
	b.add(llm.Message{Kind: llm.Call, CallID: id, Tool: tool, Arguments: arguments.Payload()}, nil)
}

// Result adds a tool's result, whose content is one string or a list of parts.
func (b *Builder) Result(result llm.Message, content Value) {
	if b.Recorded && !content.IsString() {
		result.Kind = llm.Result
		result.Blocks = content.partNames()
		b.add(result, nil)
		return
	}
	b.ResultOfBlocks(result, content.Texts()...)
}

// ResultOfBlocks adds a tool's result with these blocks. One that is no string is read as
// JSON text, which cannot be changed.
func (b *Builder) ResultOfBlocks(result llm.Message, blocks ...Value) {
	result.Kind = llm.Result
	b.addChangeable(result, blocks)
}

func (b *Builder) addChangeable(message llm.Message, blocks []Value) {
	var spans []llm.Span
	for _, block := range blocks {
		if !block.Exists() {
			continue
		}
		text, exact := block.decode()
		if !block.IsString() {
			text = string(block.Payload())
		}
		message.Blocks = append(message.Blocks, text)
		message.Fixed = message.Fixed || !exact || block.ambiguous
		spans = append(spans, block.span())
	}
	if message.Fixed {
		spans = nil
	}
	b.add(message, spans)
}

func (b *Builder) add(message llm.Message, spans []llm.Span) {
	if !message.ByModel() {
		b.endModelTurn()
	}
	b.silentTurn = false
	b.Messages = append(b.Messages, message)
	b.Strings = append(b.Strings, spans)
}

func (b *Builder) endModelTurn() {
	if b.silentTurn {
		b.add(llm.Message{Kind: llm.Assistant}, nil)
	}
}

// Offer notes a tool that the model may call, which may be a way back to a marker's text.
func (b *Builder) Offer(tool string) {
	switch {
	case strings.HasSuffix(tool, marker.ExpandTool):
		b.WayBack = llm.ExpandTool
	case slices.Contains(shellTools, strings.ToLower(tool)):
		b.WayBack = max(b.WayBack, llm.Shell)
	}
}

// Finish returns the request.
func (b *Builder) Finish() *llm.Request {
	b.endModelTurn()
	return &b.Request
}
