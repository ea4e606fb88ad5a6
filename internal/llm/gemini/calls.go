package gemini

import (
	"strconv"

	"github.com/ibid/ibid/internal/llm"
)

// calls are those of the model's latest turn. One without an id is given one, and is
// paired with its result by the tool's name and by their order.
type calls struct {
	ids       map[string]bool
	withoutID map[string]tally
}

// tally counts one tool's calls without an id, the results for them in the turns so far, and those already paired.
type tally struct{ calls, results, paired int }

func madeID(tool string, index int) string { return tool + "#" + strconv.Itoa(index+1) }

// add returns the id that the call goes by.
func (c *calls) add(id, tool string) string {
	if c.ids == nil {
		c.ids = map[string]bool{}
		c.withoutID = map[string]tally{}
	}
	if id != "" {
		c.ids[id] = true
		return id
	}
	count := c.withoutID[tool]
	id = madeID(tool, count.calls)
	count.calls++
	c.withoutID[tool] = count
	return id
}

// expect counts a result of the turn that is about to be read.
func (c *calls) expect(id, tool string) {
	count, known := c.withoutID[tool]
	if known && !c.ids[id] {
		count.results++
		c.withoutID[tool] = count
	}
}

// resultOf returns a result that belongs to its call. If that is in doubt, it names only the tool.
func (c *calls) resultOf(id, tool string) llm.Message {
	count := c.withoutID[tool]
	switch {
	case c.ids[id]:
		return llm.Message{CallID: id}
	case count.calls == 1:
		return llm.Message{CallID: madeID(tool, 0)}
	case count.calls == 0 || count.results > count.calls:
		// Gemini CLI sends each result twice after a resume, and then their order says nothing.
		return llm.Message{CallID: id, Tool: tool}
	}
	id = madeID(tool, count.paired)
	count.paired++
	c.withoutID[tool] = count
	return llm.Message{CallID: id}
}
