package family

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/internal/replay/event"
)

type digest uint64

func digestOf(parts ...string) digest {
	d := xxhash.New()
	for _, part := range parts {
		_, _ = d.WriteString(part)
		_, _ = d.WriteString("\x00")
	}
	return digest(d.Sum64())
}

func (d digest) with(number uint64) digest {
	var data [16]byte
	binary.LittleEndian.PutUint64(data[:], uint64(d))
	binary.LittleEndian.PutUint64(data[8:], number)
	return digest(xxhash.Sum64(data[:]))
}

// contentOf leaves out a call's output tokens, which are too few in a copy that was made during the reply.
func contentOf(e event.Event) digest {
	prompt := e.Usage.Input + e.Usage.CacheRead + e.Usage.CacheWrite
	return digestOf(string(e.Kind), e.CallID, string(e.Args), e.Text, e.Usage.Model).with(uint64(prompt))
}

// wholeOf is the same only for sessions that are alike in name and in every event.
func wholeOf(events []event.Event) digest {
	sum := digestOf("whole", events[0].Session)
	for _, e := range events {
		sum = sum.with(uint64(contentOf(e))).with(uint64(digestOf(e.Context, e.Tool)))
		sum = sum.with(uint64(e.At.UnixMilli())).with(uint64(e.Usage.Output))
	}
	return sum
}

// thread is what one file has of one context.
type thread struct {
	name  digest
	steps []step
}

// step stands for one event.
type step struct {
	// at is its place among the session's events.
	at      int
	kind    event.Kind
	content digest
	// proofs tie the content to one occasion. Equal content alone is no copy: two runs of a task can have it.
	proofs []digest
}

func threadsOf(session sessionKey, events []event.Event) (threads []thread) {
	// Only a host's history is ever copied into a session of another name.
	scope := digestOf(session.host)
	if session.host == "" {
		scope = digestOf("", session.id)
	}
	places, replies := map[string]int{}, map[string]string{}
	for at, e := range events {
		if _, known := places[e.Context]; !known {
			places[e.Context] = len(threads)
			threads = append(threads, thread{name: session.digest().with(uint64(digestOf(e.Context)))})
		}
		t := &threads[places[e.Context]]
		if e.Kind == event.Usage {
			replies[e.Context] = e.ReplyID
		}
		s := step{at: at, kind: e.Kind, content: scope.with(uint64(contentOf(e)))}
		if !e.At.IsZero() {
			s.proofs = append(s.proofs, s.content.with(uint64(e.At.UnixMilli())))
		}
		// What a user says after a reply is no part of it: a fork's first words may repeat the parent's next.
		if reply := replies[e.Context]; reply != "" && e.Kind != event.User && e.Kind != event.Compaction {
			s.proofs = append(s.proofs, s.content.with(uint64(digestOf(reply))))
		}
		if e.CallID != "" && session.host != "" {
			s.proofs = append(s.proofs, s.content.with(uint64(t.name)))
		}
		t.steps = append(t.steps, s)
	}
	return threads
}

// known holds the digests of all that was in a family's earlier files.
type known map[digest]bool

func (k known) add(threads []thread) {
	for _, t := range threads {
		k[t.name] = true
		for _, s := range t.steps {
			k[s.content] = true
			for _, proof := range s.proofs {
				k[proof] = true
			}
		}
	}
}

func (k known) proves(s step) bool {
	return slices.ContainsFunc(s.proofs, func(proof digest) bool { return k[proof] })
}

// copiedUpTo returns how many steps it takes to get past the last that is surely a copy.
func (k known) copiedUpTo(t thread) int {
	opening := slices.IndexFunc(t.steps, func(s step) bool { return s.kind != event.Usage && s.kind != event.Compaction })
	if !k[t.name] && opening >= 0 && !k[t.steps[opening].content] {
		return 0
	}
	for i, s := range slices.Backward(t.steps) {
		if k.proves(s) {
			return i + 1
		}
	}
	return 0
}

// withoutCopies leaves out the events that an earlier file had. What follows them begins
// with a loss, so that nothing is referred to across the gap. So does a context that an
// earlier file began, since nothing shows that the model still had that part.
func (k known) withoutCopies(threads []thread, events []event.Event) (kept []event.Event) {
	copied, afterGap := make([]bool, len(events)), make([]bool, len(events))
	for _, t := range threads {
		gap, end := k[t.name], k.copiedUpTo(t)
		for i, s := range t.steps {
			isWords := s.kind == event.User || s.kind == event.Assistant || s.kind == event.Compaction
			copied[s.at] = i < end && (k.proves(s) || isWords && k[s.content])
			afterGap[s.at] = gap && s.kind != event.Compaction
			gap = copied[s.at]
		}
	}
	for at, e := range events {
		if copied[at] {
			continue
		}
		if afterGap[at] {
			kept = append(kept, event.Event{Kind: event.Compaction, Session: e.Session, Context: e.Context, At: e.At})
		}
		kept = append(kept, e)
	}
	return kept
}
