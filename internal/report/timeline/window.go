package timeline

import (
	"slices"
	"time"
)

// Window is a span of time, from Since and before Until. A zero end is open.
type Window struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// IsOpen reports whether the window has no end at all.
func (w Window) IsOpen() bool { return w.Since.IsZero() && w.Until.IsZero() }

// Has reports whether at lies inside. What has no date lies only in an open window.
func (w Window) Has(at time.Time) bool {
	if at.IsZero() {
		return w.IsOpen()
	}
	return !at.Before(w.Since) && (w.Until.IsZero() || at.Before(w.Until))
}

// Within returns the part of s that happened in a window. It has no context if nothing did.
func (s *Session) Within(w Window) *Session {
	if w.IsOpen() {
		return s
	}
	part := *s
	part.Contexts = nil
	for _, whole := range s.Contexts {
		c := *whole
		c.Entries = within(w, c.Entries, func(e *Entry) time.Time { return e.At })
		c.Charges = within(w, c.Charges, func(c Charge) time.Time { return c.At })
		c.Batches = within(w, c.Batches, func(b Batch) time.Time { return b.At })
		c.Calls = within(w, c.Calls, func(c Call) time.Time { return c.At })
		c.Bills = within(w, c.Bills, func(b Bill) time.Time { return b.At })
		if len(c.Entries)+len(c.Charges)+len(c.Calls)+len(c.Bills) > 0 {
			part.Contexts = append(part.Contexts, &c)
		}
	}
	return &part
}

func within[T any](w Window, list []T, timeOf func(T) time.Time) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !w.Has(timeOf(item)) })
}
