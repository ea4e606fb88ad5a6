package store

import "time"

// Retention says what a collection keeps. The zero value removes only chunks
// that no session holds, such as those of a forgotten one.
type Retention struct {
	// UsedAfter removes references that were last used before it, to the second.
	UsedAfter time.Time
	// DaysAfter removes the totals of days that sort before it.
	DaysAfter string
	// Judge is asked about each log, one at a time and perhaps more than once. It
	// may call the store, but must not start a collection or a compaction. If it
	// is nil, a log keeps its records and every chunk that its session committed.
	Judge func(Key, Log) Verdict
}

// Verdict says what a log still needs.
type Verdict struct {
	Needed []Address
	// DropRecords is how many records to remove from the front. All of them
	// removes the log; any other number is cut to Log.Restart.
	DropRecords int
}

// Drops returns how many of l's records a store removes for this verdict.
func (v Verdict) Drops(l Log) int {
	if v.DropRecords >= len(l.Records) {
		return len(l.Records)
	}
	return max(min(v.DropRecords, l.Restart), 0)
}

// Collected counts what a collection removed.
type Collected struct {
	Sessions, Logs, Records, References, Days, Chunks int64
	// StoredBytes is how far Stats.StoredBytes fell.
	StoredBytes int64
	// Damaged counts logs and other entries that could not be read.
	Damaged int64
}
