package client

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/home"
)

// Past these, waiting evidence is replaced by a loss, which is always safe to report.
const (
	maxWaitingBytes = ibidv1.MaxResultBytes
	maxWaitingItems = 10_000
)

var errLostMeanwhile = errors.New("the context was lost during the call")

// callKey identifies a retry: the same call id and content.
type callKey struct {
	id      string
	content uint64
}

type arrival struct {
	item *ibidv1.Item
	// assumed is set if the arrival was only inferred from this call having returned.
	assumed callKey
}

// outbox holds the evidence that the service has not acknowledged.
type outbox struct {
	mu      sync.Mutex
	waiting []arrival
	bytes   int
	// confirmed holds the receipts that were waiting at the first unreported loss.
	confirmed []string
	// losses counts the losses noted, and reported those that the service has heard of.
	losses, reported int
	note             lossNote
	// noted is what the note said when it was last counted among the losses.
	noted string
}

// letter is the evidence in one request.
type letter struct {
	evidence *ibidv1.Evidence
	losses   int
}

func (o *outbox) add(a arrival) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.heedNote()
	o.waiting = append(o.waiting, a)
	o.bytes += sizeOf(a)
	if o.bytes > maxWaitingBytes || len(o.waiting) > maxWaitingItems {
		o.loseLocked()
	}
}

func sizeOf(a arrival) int { return bytesOf(a.item) }

func (o *outbox) lose() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.loseLocked()
}

func (o *outbox) loseLocked() {
	o.countLoss(rand.Text())
	o.note.write(o.noted)
}

// heedNote takes on a loss that another process noted. What was waiting may
// have gone with it.
func (o *outbox) heedNote() {
	if text := o.note.read(); text != "" && text != o.noted {
		o.countLoss(text)
	}
}

func (o *outbox) countLoss(noted string) {
	for _, a := range o.waiting {
		if a.item.Text == nil && o.losses == o.reported {
			o.confirmed = append(o.confirmed, a.item.GetReceipt())
		}
	}
	o.waiting, o.bytes, o.noted = nil, 0, noted
	o.losses++
}

func (o *outbox) empty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.waiting) == 0 && o.losses == o.reported
}

// take returns the waiting evidence. A call that comes again shows that its
// first answer was not passed on after all.
func (o *outbox) take(retrying callKey) letter {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.heedNote()
	if retrying.id != "" {
		o.remove(func(a arrival) bool { return a.assumed == retrying })
	}
	evidence := &ibidv1.Evidence{Lost: o.losses > o.reported, ConfirmedBeforeLoss: o.confirmed}
	for _, a := range o.waiting {
		evidence.Arrived = append(evidence.Arrived, a.item)
	}
	return letter{evidence, o.losses}
}

// delivered forgets what l carried. It fails if the answer to l is out of date.
func (o *outbox) delivered(l letter) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.heedNote()
	o.reported = l.losses
	if o.losses > l.losses {
		return errLostMeanwhile
	}
	if l.evidence.GetLost() {
		o.note.erase()
		o.noted, o.confirmed = "", nil
	}
	sent := len(l.evidence.GetArrived())
	o.remove(func(arrival) bool { sent--; return sent >= 0 })
	return nil
}

func (o *outbox) remove(match func(arrival) bool) {
	o.waiting = slices.DeleteFunc(o.waiting, func(a arrival) bool {
		matched := match(a)
		if matched {
			o.bytes -= sizeOf(a)
		}
		return matched
	})
}

// lossNote is a file that says a context has a loss to report, in case this
// process ends first. Its random text tells one loss from the next. An empty
// lossNote is no file.
type lossNote string

func lossNoteFor(dir home.Dir, session, context string) lossNote {
	if dir == "" {
		return ""
	}
	return lossNote(dir.Path("lost", fmt.Sprintf("%x", sha256.Sum256([]byte(session+"\x00"+context)))))
}

// write does its best: if the disk refuses, the loss is still in memory.
func (n lossNote) write(text string) {
	if n != "" && os.MkdirAll(filepath.Dir(string(n)), 0o700) == nil {
		_ = os.WriteFile(string(n), []byte(text), 0o600)
	}
}

// read is empty only if there is no note. A full disk can leave one with no text.
func (n lossNote) read() string {
	if _, err := os.Stat(string(n)); err != nil {
		return ""
	}
	text, _ := os.ReadFile(string(n))
	return cmp.Or(string(text), "unreadable")
}

// erase does its best: a note that stays only costs savings.
func (n lossNote) erase() { _ = os.Remove(string(n)) }
