package pipeline

import (
	"time"

	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// This file has what goes in and comes out. api/ibid/v1/ibid.proto explains each field.

// Target is the context that a request is about, and the caller's settings for it.
type Target struct {
	Tenant, Session, Context string
	Settings                 Settings
}

// Settings override the config where they are set.
type Settings struct {
	Profile, Encoding           string
	Host, Project, Model        string
	HorizonTokens, WindowTokens uint32
	Prune                       *PruneRule
	Redact                      bool
}

// PruneRule says when a provider clears old results unseen.
type PruneRule struct {
	FromContextTokens int64
	AfterIdle         time.Duration
	KeepLastResults   int
}

// Evidence is what the caller knows of a context. The fields apply in this order.
type Evidence struct {
	ConfirmedBeforeLoss []string
	Lost                bool
	Arrived             []Shown
	// Live is all that the context holds, if HasLive says that the caller gave a list.
	Live          []Shown
	HasLive       bool
	ContextTokens int64
}

// Shown is a text in a context, as the caller describes it.
type Shown struct {
	Kind                  stored.Kind
	Receipt, CallID, Tool string
	Digest, Arguments     []byte
	// Text is nil if the caller left it out.
	Text []byte

	// These are set for a message of a whole request.
	origin         *stored.Origin
	markerIDs      []string
	isError, fixed bool
}

// Result is what a tool returned.
type Result struct {
	Tool, CallID, RunID string
	Arguments           []byte
	// Blocks are its text blocks.
	Blocks    []string
	SizeCap   SizeCap
	FirstLine int

	ArgumentsAreSource, IsError, Untrusted, CannotReplace bool
}

// SizeCap says how the host cuts a long result, in UTF-16 code units.
type SizeCap struct{ Max, Head, Tail int }

// Outcome is the answer to [Pipeline.Transform].
type Outcome struct {
	Standing
	// Replies has one for each result, in order.
	Replies []Reply
	// Advice tells the author of a client why requests like this one can never fold.
	Advice string
}

// Standing is where a context stands after a request.
type Standing struct {
	// Wanted has the positions in the live list whose text is not known.
	Wanted    []uint32
	Use       budget.Use
	Limits    []budget.Limit
	Redacting bool
	Retiring  bool
}

// Reply is what to deliver for one result.
type Reply struct {
	// Blocks is nil if the result stays as it was.
	Blocks []string
	// Folds point into Unfolded, which is the blocks as dedup got them.
	Folds    []marker.Span
	Unfolded []string

	Reason              stored.Reason
	Receipt             string
	TokensIn, TokensOut int
	Stages              []StageCount
	FirstLine           int
	// IsError is set if a stage changed whether the call failed.
	IsError                *bool
	Redacted, KeepOriginal bool

	// digest is that of the delivered text.
	digest []byte
}

// StageCount is what one stage did to a result's size.
type StageCount struct {
	Stage               string
	TokensIn, TokensOut int
}
