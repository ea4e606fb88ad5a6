package claudecode

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/client"
)

const (
	// maxBillsAtOnce keeps the bills that an outage left from taking one hook's whole time.
	maxBillsAtOnce = 20
	// keptReceipts covers the history that a forked sub-agent's transcript may repeat.
	keptReceipts = 512
	// maxLag is how long the end of a turn waits for its last answer to be written.
	maxLag = 500 * time.Millisecond
)

// answerRow is one block of a model's answer. Each repeats the usage, as far as it was known then.
type answerRow struct {
	Type        string    `json:"type"`
	Timestamp   time.Time `json:"timestamp"`
	IsSidechain bool      `json:"isSidechain"`
	Message     struct {
		ID         string `json:"id"`
		Model      string `json:"model"`
		StopReason string `json:"stop_reason"`
		Content    []struct {
			Type string `json:"type"`
			ID   string `json:"id"`
		} `json:"content"`
		Usage struct {
			Input      int `json:"input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			Output     int `json:"output_tokens"`
			Lifetimes  struct {
				Hour int `json:"ephemeral_1h_input_tokens"`
			} `json:"cache_creation"`
		} `json:"usage"`
	} `json:"message"`
}

// answer is the rows of one model call.
type answer struct {
	client.Usage
	// start is where its first row stands in the transcript.
	start int64
	// isFinal means that the count of its output is the last.
	isFinal bool
}

func (a *answer) add(r answerRow) {
	counts := r.Message.Usage
	a.Model = r.Message.Model
	a.Input = counts.Input
	a.CacheRead = counts.CacheRead
	a.CacheWrite = counts.CacheWrite
	a.CacheWriteHour = max(a.CacheWriteHour, counts.Lifetimes.Hour)
	a.Output = max(a.Output, counts.Output)
	a.isFinal = a.isFinal || r.Message.StopReason != ""
	for _, block := range r.Message.Content {
		if block.Type == "tool_use" {
			a.AnswerCallID = cmp.Or(a.AnswerCallID, block.ID)
		}
	}
}

// reportUsage passes on what the thread's transcript has gained. What cannot be sent waits for the next hook.
func (h *hook) reportUsage(ctx context.Context, s *session) {
	if s.Since.IsZero() {
		s.Since = time.Now().Truncate(time.Millisecond)
	}
	t := s.thread(h.Agent)
	answers, end := h.readAnswers(t.UsageFrom, s.Since)
	isRunning := h.Event == "PostToolBatch" || h.Event == "PreCompact"
	for sent, a := range answers {
		mayGrow := isRunning && !a.isFinal && sent == len(answers)-1
		if mayGrow || sent == maxBillsAtOnce || !h.bill(ctx, s, a) {
			t.UsageFrom = a.start
			return
		}
	}
	t.UsageFrom = end
}

func (h *hook) bill(ctx context.Context, s *session, a answer) (done bool) {
	// The host's own messages, such as errors, have counts of zero.
	if a.Input+a.CacheRead+a.CacheWrite == 0 || slices.Contains(s.Billed, a.Receipt) {
		return true
	}
	if h.reader.ReportUsage(ctx, a.Usage) != nil {
		return false
	}
	s.Billed = append(s.Billed[max(len(s.Billed)-keptReceipts+1, 0):], a.Receipt)
	return true
}

// endTurn reports a thread's last calls, which no later hook may come for.
func (h *hook) endTurn(ctx context.Context) {
	known := readSession(statePath(h.home, h.Session))
	if known.Since.IsZero() {
		// These hooks have seen no prompt of the session.
		return
	}
	if _, err := os.Stat(h.threadTranscript()); err != nil {
		return
	}
	if h.Event != "SessionEnd" {
		h.awaitLastAnswer(ctx, known)
	}
	h.remember(ctx, func(s *session) { h.reportUsage(ctx, s) })
}

// awaitLastAnswer waits outside the session's lock, so that it holds up no other thread.
func (h *hook) awaitLastAnswer(ctx context.Context, known session) {
	deadline, _ := ctx.Deadline()
	giveUp := time.Now().Add(min(time.Until(deadline)/4, maxLag))
	for time.Now().Before(giveUp) {
		answers, _ := h.readAnswers(known.thread(h.Agent).UsageFrom, known.Since)
		if last := len(answers) - 1; last >= 0 && answers[last].isFinal && answers[last].AnswerCallID == "" {
			return
		}
		time.Sleep(lagStep)
	}
}

// threadTranscript is the session's, or a sub-agent's own, which only its last payload names.
func (h *hook) threadTranscript() string {
	if h.Agent == "" {
		return h.Transcript
	}
	folder := strings.TrimSuffix(h.Transcript, ".jsonl")
	return cmp.Or(h.AgentTranscript, filepath.Join(folder, "subagents", "agent-"+h.Agent+".jsonl"))
}

// readAnswers returns the answers in the transcript's whole lines from an offset, and where those lines end.
// One from before since was billed to the session that this one copies, or by the hooks module.
func (h *hook) readAnswers(from int64, since time.Time) (answers []answer, end int64) {
	file, err := os.Open(h.threadTranscript())
	if err != nil {
		return nil, from
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && (from == 0 || from > info.Size()) {
		from = max(info.Size()-tailBytes, 0)
	}
	lines := bufio.NewReader(io.NewSectionReader(file, from, math.MaxInt64-from))
	end = from
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return answers, end
		}
		if r, ok := h.ownAnswerIn(line); ok && !r.Timestamp.Before(since) {
			if len(answers) == 0 || answers[len(answers)-1].Receipt != r.Message.ID {
				answers = append(answers, answer{Usage: client.Usage{Receipt: r.Message.ID}, start: end})
			}
			answers[len(answers)-1].add(r)
		}
		end += int64(len(line))
	}
}

func (h *hook) ownAnswerIn(line []byte) (answerRow, bool) {
	if !bytes.Contains(line, []byte(`"usage"`)) {
		return answerRow{}, false
	}
	r, ok := decode[answerRow](line)
	isOthers := r.IsSidechain && h.Agent == ""
	return r, ok && r.Type == "assistant" && r.Message.ID != "" && !isOthers
}
