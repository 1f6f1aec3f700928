package matrix

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// A Verb is what an operation does.
type Verb uint8

// The verbs.
const (
	Lookup Verb = iota
	Insert
	Delete
)

// An Op is one call of a mapper.
type Op[K comparable] struct {
	Key K
	// Slot is the slot that the call must return, and that an insert gives.
	Slot mapping.Slot
	Verb Verb
}

// A Script is a load on a table, worked out before the clock starts.
type Script[K comparable] struct {
	// Entries is the most that the table holds at once.
	Entries int
	// Preload is the inserts that make the table ready.
	Preload []Op[K]
	// Parts has the operations of each goroutine. No part changes a key that
	// another uses, so every result is known whatever the schedule.
	Parts [][]Op[K]
	// Ending says what follows the last operation.
	Ending Ending
}

// WarmUp returns the operations that bring a table's data back into the caches:
// enough to reach most entries, or to fill any cache with them.
func (s *Script[K]) WarmUp() int {
	if s.Ending != Loop {
		return 0 // Making the table ready does it.
	}
	return min(2*s.Entries, 1<<18)
}

// Split shares a script of one part among goroutines. Each key's operations stay with
// one goroutine, in order, so their results stay known. Keys are dealt out from the most
// used down, which keeps the parts about equally long.
func (s *Script[K]) Split(goroutines int) *Script[K] {
	if goroutines <= 1 {
		return s
	}
	var keys []K
	uses := make(map[K]int)
	for _, op := range s.Parts[0] {
		if uses[op.Key]++; uses[op.Key] == 1 {
			keys = append(keys, op.Key)
		}
	}
	slices.SortStableFunc(keys, func(a, b K) int { return cmp.Compare(uses[b], uses[a]) })
	partOf := make(map[K]int, len(keys))
	for i, key := range keys {
		partOf[key] = i % goroutines
	}
	split := *s
	split.Parts = make([][]Op[K], goroutines)
	for _, op := range s.Parts[0] {
		part := &split.Parts[partOf[op.Key]]
		*part = append(*part, op)
	}
	return &split
}

// An Ending is how a script gets back to its start.
type Ending uint8

const (
	// Loop is for parts that leave the table as they found it. They can be timed
	// in pieces of any length.
	Loop Ending = iota
	// Rewind empties the table and preloads it again, off the clock.
	Rewind
	// Renew makes a new table, with no room set aside, off the clock.
	Renew
)

// A Cursor is a position in a looping part.
type Cursor int

// Advance moves n operations on through a part of the given length, round and
// round, and calls play for each stretch of the way.
func (c *Cursor) Advance(length, n int, play func(from, to int) error) error {
	for n > 0 {
		from := int(*c)
		to := min(from+n, length)
		*c, n = Cursor(to%length), n-(to-from)
		if err := play(from, to); err != nil {
			return err
		}
	}
	return nil
}
