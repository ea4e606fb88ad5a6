package stored

// Records keep these two as plain numbers, which are those of the API's enums.

// Kind says who wrote an item.
type Kind int32

// The kinds of item.
const (
	Result Kind = iota + 1
	ToolInput
	UserMessage
	AssistantMessage
)

// Is reports whether the item is of this kind.
func (x *Item) Is(kind Kind) bool { return Kind(x.GetKind()) == kind }

// Reason says why a result got no fold.
type Reason int32

// The reasons. docs/reports.md explains each.
const (
	NoReason Reason = iota
	NoRepeat
	Short
	NoGain
	AskedAgain
	BackingOff
	Instructions
	Secret
	IsExpansion
	OverSizeCap
	Observing
	HashCollision
	CannotReplace
	Exempt
	StoreFull
	MayBeCleared
	AfterFailedEdit
	SourcePruned
)
