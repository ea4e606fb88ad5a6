package claudecode

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// tailBytes is how far back the last turn's results are looked for.
	tailBytes = 8 << 20
	// The host writes its transcript a little late.
	lagStep = 25 * time.Millisecond
)

type row struct {
	UUID     string `json:"uuid"`
	Parent   string `json:"parentUuid"`
	PromptID string `json:"promptId"`
	Subtype  string `json:"subtype"`
	Message  struct {
		Content jsontext.Value `json:"content"`
	} `json:"message"`
}

// promptFollows reports whether the transcript shows that a prompt continues a
// history which holds one of these calls. After a rewind the old rows stay, but
// the prompt's chain of parents skips them.
func promptFollows(ctx context.Context, transcript, prompt string, calls []string) bool {
	deadline, _ := ctx.Deadline()
	giveUp := time.Now().Add(time.Until(deadline) / 4)
	for {
		tail, err := readTail(transcript)
		if err != nil || prompt == "" {
			return false
		}
		if follows, found := walkBack(tail, prompt, calls); found || time.Now().After(giveUp) {
			return follows
		}
		time.Sleep(lagStep)
	}
}

func walkBack(tail []byte, prompt string, calls []string) (follows, foundPrompt bool) {
	wanted := prompt
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		if !bytes.Contains(line, []byte(wanted)) {
			continue
		}
		r, ok := decode[row](line)
		if !ok || r.UUID == "" || foundPrompt && r.UUID != wanted || !foundPrompt && r.PromptID != prompt {
			continue
		}
		if r.holdsOneOf(calls) {
			return true, true
		}
		foundPrompt = true
		wanted = r.Parent
		if wanted == "" || r.Subtype == "compact_boundary" || r.Subtype == "microcompact_boundary" {
			break
		}
	}
	return false, foundPrompt
}

func (r row) holdsOneOf(calls []string) bool {
	blocks, _ := decode[[]fields](r.Message.Content)
	return slices.ContainsFunc(blocks, func(block fields) bool {
		id := field[string](block, "tool_use_id")
		return id != "" && slices.Contains(calls, id)
	})
}

func readTail(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	tail := make([]byte, min(info.Size(), tailBytes))
	_, err = io.ReadFull(io.NewSectionReader(file, info.Size()-int64(len(tail)), int64(len(tail))), tail)
	return tail, err
}
