package stored

// Lose empties the context.
func Lose() *Change { return &Change{Kind: &Change_Lose{Lose: true}} }

// Add adds an item: as pending if it has a reply, and otherwise as held.
func Add(item *Item) *Change { return &Change{Kind: &Change_Add{Add: item}} }

// Confirm holds the pending item with this number.
func Confirm(number uint64) *Change { return &Change{Kind: &Change_Confirm{Confirm: number}} }

// Withdraw drops the pending item with this number.
func Withdraw(number uint64) *Change { return &Change{Kind: &Change_Withdraw{Withdraw: number}} }

// Hold keeps exactly the listed items.
func Hold(listing *Listing) *Change { return &Change{Kind: &Change_Hold{Hold: listing}} }

// Prune ends all but the last results as sources.
func Prune(keep int) *Change { return &Change{Kind: &Change_PruneKeeping{PruneKeeping: uint32(keep)}} }

// Expand notes that the model fetched a marker's text.
func Expand(expansion *Expansion) *Change {
	return &Change{Kind: &Change_Expansion{Expansion: expansion}}
}

// Place notes where in a whole request these held items were sent.
func Place(places *Places) *Change { return &Change{Kind: &Change_Place{Place: places}} }

// Append adds one place, and the number of its item.
func (x *Places) Append(place [16]byte, number uint64) {
	x.Hashes = append(x.Hashes, place[:]...)
	x.Numbers = append(x.Numbers, number)
}
