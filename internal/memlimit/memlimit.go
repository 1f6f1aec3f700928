// Package memlimit refuses a size that the process plainly cannot hold. The Go
// runtime answers such an allocation with a fatal error, and the kernel with a
// kill, so a constructor must ask first.
//
// The limits are ceilings, not what is free now: a size that passes may still
// not fit beside everything else. Where the system tells nothing, nothing is
// refused.
package memlimit

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A ceiling is one limit on the memory of the process.
type ceiling struct {
	bytes uint64
	// name says in an error whose limit it is.
	name  string
	scope scope
}

// A scope is the memory that counts against a ceiling.
type scope int

const (
	allMapped scope = iota
	allWritten
	// eachArray is allWritten, and also any one array, written or not.
	eachArray
	// allCommitted counts all that is mapped, but may rise when it is reached. So
	// it refuses only what allWritten does.
	allCommitted
)

// small is the size up to which asking would cost more than allocating.
const small = 16 << 20

// Check returns an error if the process plainly cannot hold so many bytes. The
// error begins with what, which names the setting: "slru: Buffers of 4096".
func Check(what string, bytes uint64) error {
	if bytes <= small {
		return nil
	}
	return checkLowest(ceilings(), what, bytes)
}

// CheckReserved is [Check] for memory whose addresses the process has mapped already.
// The limits on mappings have counted it, or will when the system is asked to commit it.
func CheckReserved(what string, bytes uint64) error {
	if bytes <= small {
		return nil
	}
	return checkLowest(slices.DeleteFunc(ceilings(), func(c ceiling) bool { return c.scope == allMapped }), what, bytes)
}

func checkLowest(all []ceiling, what string, bytes uint64) error {
	if c, known := lowest(all); known && bytes > c.bytes {
		return c.exceeded(what, bytes)
	}
	return nil
}

// CheckUntouched is [Check] for arrays of the given sizes that may never be
// written, such as the room set aside for a hint. It refuses only what could not
// even be allocated.
func CheckUntouched(what string, arrays ...uint64) error {
	var total, largest uint64
	for _, bytes := range arrays {
		total, largest = total+bytes, max(largest, bytes)
	}
	if total <= small {
		return nil
	}
	for _, c := range ceilings() {
		if c.scope == allMapped && total > c.bytes || c.scope == eachArray && largest > c.bytes {
			return c.exceeded(what, total)
		}
	}
	return nil
}

func (c ceiling) exceeded(what string, bytes uint64) error {
	return fmt.Errorf("%s needs %d MiB of memory, over the limit of %d MiB (%s)", what, (bytes-1)>>20+1, c.bytes>>20, c.name)
}

// Limit returns the most that [Check] allows now, if it knows of a limit.
func Limit() (bytes uint64, known bool) {
	c, known := lowest(ceilings())
	return c.bytes, known
}

// Mappable returns how much the process may map and leave unwritten.
func Mappable() uint64 {
	bytes := uint64(math.MaxUint64)
	for _, c := range ceilings() {
		if c.scope == allMapped || c.scope == allCommitted {
			bytes = min(bytes, c.bytes)
		}
	}
	return bytes
}

// ceilings is a variable for the sake of tests.
var ceilings = func() []ceiling {
	all := systemCeilings()
	if bits.UintSize == 32 {
		all = append(all, ceiling{1<<32 - 1, "the 32-bit address space", allMapped})
	}
	return all
}

func lowest(all []ceiling) (low ceiling, known bool) {
	for _, c := range all {
		if !known || c.bytes < low.bytes {
			low, known = c, true
		}
	}
	return low, known
}
