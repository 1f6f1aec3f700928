package mapping

import (
	"iter"
	"strconv"
)

// A Slot is the number of a buffer.
type Slot uint32

// NoSlot is what a miss returns. Inserting it panics.
const NoSlot = ^Slot(0)

// An Outcome says what Insert did. The zero value is none of the outcomes.
type Outcome uint8

const (
	// Inserted means that the key now maps to the slot given.
	Inserted Outcome = iota + 1
	// Exists means that the key was mapped already, and keeps its slot.
	Exists
	// Full means that there is no room for the key. AppendConflicts says which
	// entries are in its way.
	Full
)

// String returns the name of the outcome's constant.
func (o Outcome) String() string {
	switch o {
	case Inserted:
		return "Inserted"
	case Exists:
		return "Exists"
	case Full:
		return "Full"
	}
	return "Outcome(" + strconv.Itoa(int(o)) + ")"
}

// A Mapper maps keys to slots, under the rules in the package documentation.
// Unless it is [Shared], a write must not overlap any other call.
type Mapper[K comparable] interface {
	// Lookup returns the key's slot, or NoSlot and false.
	Lookup(key K) (Slot, bool)
	// Insert maps key to slot unless the key is mapped or has no room. It
	// returns the slot now mapped, which is NoSlot with Full. It panics if slot
	// is NoSlot.
	Insert(key K, slot Slot) (Slot, Outcome)
	// Delete unmaps key and returns the slot that it had, or NoSlot and false.
	Delete(key K) (Slot, bool)
	// AppendConflicts appends to dst the slots of the entries that keep key
	// out. It appends nothing if Insert would not return Full.
	AppendConflicts(dst []Slot, key K) []Slot
	// Len returns the number of entries.
	Len() int
	// All yields every entry, in no set order.
	All() iter.Seq2[K, Slot]
}

// A Shared mapper may be called from many goroutines at once (rule 6).
type Shared[K comparable] interface {
	Mapper[K]
	// SafeForConcurrentUse does nothing. Having it is the promise.
	SafeForConcurrentUse()
}
