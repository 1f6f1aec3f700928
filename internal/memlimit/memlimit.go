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
	"math/bits"
)

// A ceiling is one limit on the memory of the process.
type ceiling struct {
	bytes uint64
	// name says in an error whose limit it is.
	name string
	// onTouch says that memory counts only once it is written.
	onTouch bool
}

// small is the size up to which asking would cost more than allocating.
const small = 16 << 20

// Check returns an error if the process plainly cannot hold so many bytes. The
// error begins with what, which names the setting: "slru: Buffers of 4096".
func Check(what string, bytes uint64) error { return check(what, bytes, true) }

// CheckUntouched is [Check] for memory that may never be written, such as the
// room set aside for a hint. It refuses only what could not even be allocated.
func CheckUntouched(what string, bytes uint64) error { return check(what, bytes, false) }

func check(what string, bytes uint64, touched bool) error {
	if bytes <= small {
		return nil
	}
	if c, known := lowest(ceilings(), touched); known && bytes > c.bytes {
		return fmt.Errorf("%s needs %d MiB of memory, over the limit of %d MiB (%s)",
			what, (bytes-1)>>20+1, c.bytes>>20, c.name)
	}
	return nil
}

// Limit returns the most that [Check] allows now, if it knows of a limit.
func Limit() (bytes uint64, known bool) {
	c, known := lowest(ceilings(), true)
	return c.bytes, known
}

func ceilings() []ceiling {
	all := systemCeilings()
	if bits.UintSize == 32 {
		all = append(all, ceiling{bytes: 1<<32 - 1, name: "the 32-bit address space"})
	}
	return all
}

func lowest(all []ceiling, touched bool) (low ceiling, known bool) {
	for _, c := range all {
		if (touched || !c.onTouch) && (!known || c.bytes < low.bytes) {
			low, known = c, true
		}
	}
	return low, known
}
