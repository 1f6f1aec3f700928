// Package common has the little that all strategies share: the limits of their
// configuration, the sums behind their statistics, and the cursor of their All.
package common

import (
	"errors"
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/mapping"
)

// MaxCapacity is the largest Capacity.
const MaxCapacity = 1 << 30

// MaxPartitions is the largest Partitions.
const MaxPartitions = 1 << 16

// FixedCapacity is the default Capacity of a table that refuses.
const FixedCapacity = 1024

// MaxPresize is the most entries that a hint sets memory aside for: 2^27, a
// terabyte of pages, or 2^21 where addresses have 32 bits. A larger table gets
// there by growing, so that a wild hint does not exhaust the address space.
const MaxPresize = 1 << (21 + 6*(bits.UintSize/64))

// A configError is a bad field of a strategy's Config.
type configError struct{ strategy, problem string }

func (e configError) Error() string { return e.strategy + ": " + e.problem }

// BadField returns the error for a field, its value, and what is wrong with that.
func BadField(strategy, field string, value int, why string) error {
	return configError{strategy, fmt.Sprintf("%s is %v; %s", field, value, why)}
}

// Rename lets a strategy that is built on another own the other's error for a
// bad field.
func Rename(err error, strategy string) error {
	if bad, ok := errors.AsType[configError](err); ok {
		return configError{strategy, bad.problem}
	}
	return err
}

// CheckRange returns the error for a field that is neither zero, which means the
// default, nor between low and high.
func CheckRange[T int | float64](strategy, field string, value, low, high T) error {
	return named(strategy, errtext.InRangeOrZero(field, value, low, high))
}

func named(strategy string, err error) error {
	if err != nil {
		return configError{strategy, err.Error()}
	}
	return nil
}

// Presize checks the Capacity of a table that grows, and returns the number of
// entries to make room for.
func Presize(strategy string, capacity int) (int, error) {
	return min(capacity, MaxPresize), CheckRange(strategy, "Capacity", capacity, 1, MaxCapacity)
}

// CheckHint returns the error for the Capacity of a table that grows, if arrays of
// the given bytes cannot be allocated. A hint may be far above the truth, so it is
// no error that they could not all be filled.
func CheckHint(strategy string, capacity int, arrays ...uint64) error {
	return named(strategy, memlimit.CheckUntouched(fmt.Sprint("Capacity of ", capacity), arrays...))
}

// CheckSize returns the error for the Capacity of a table that refuses, if the
// process cannot hold its bytes.
func CheckSize(strategy string, capacity int, bytes uint64) error {
	return named(strategy, memlimit.Check(fmt.Sprint("Capacity of ", capacity), bytes))
}

// ArrayBytes returns the memory that n elements would take.
func ArrayBytes[T any](n int) uint64 { return uint64(n) * uint64(unsafe.Sizeof(*new(T))) }

// CheckSlot panics if slot may not be inserted. It is generic in order to inline;
// see package key.
func CheckSlot[S mapping.Slot](slot S) {
	if slot == S(mapping.NoSlot) {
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

// Bytes returns the memory behind a slice.
func Bytes[T any](s []T) int64 { return int64(cap(s)) * int64(unsafe.Sizeof(s[0])) }
