// Package table has the little that all strategies share: the limits of their
// configuration, and the sums behind their statistics.
package table

import (
	"fmt"
	"math/bits"

	"github.com/bufmap/bufmap/mapping"
)

// MaxCapacity is the largest Capacity.
const MaxCapacity = 1 << 30

// maxPresize is the most entries that a hint sets memory aside for: 2^27, a
// terabyte of pages, or 2^21 where addresses have 32 bits. A larger table gets
// there by growing, so that a wild hint cannot exhaust the address space.
const maxPresize = 1 << (21 + 6*(bits.UintSize/64))

// CheckRange returns the error for a field of a strategy's Config that is
// neither zero, which means the default, nor between low and high.
func CheckRange[T int | float64](strategy, field string, value, low, high T) error {
	if value == 0 || value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s: %s is %v; it must be from %v to %v, or 0 for the default",
		strategy, field, value, low, high)
}

// Presize checks the Capacity of a table that grows, and returns the number of
// entries to make room for.
func Presize(strategy string, capacity int) (int, error) {
	return min(capacity, maxPresize), CheckRange(strategy, "Capacity", capacity, 1, MaxCapacity)
}

// CheckSlot panics if slot may not be inserted.
func CheckSlot(slot mapping.Slot) {
	if slot == mapping.NoSlot {
		panic("mapping: Insert was given NoSlot")
	}
}

// CountChain adds an entry to s, the given number of steps from its home.
func CountChain(s *mapping.Stats, steps int) {
	s.Members++
	s.TotalChain += int64(steps)
	s.MaxChain = max(s.MaxChain, int64(steps))
}

// CountHome adds a bucket to s that is home to the given number of entries.
func CountHome(s *mapping.Stats, entries int) {
	if entries > 1 {
		s.TotalCollisions += int64(entries - 1)
		s.MaxCollisions = max(s.MaxCollisions, int64(entries-1))
	}
}
