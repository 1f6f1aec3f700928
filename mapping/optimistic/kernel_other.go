//go:build !amd64 || purego || race

package optimistic

import "github.com/bufmap/bufmap/mapping"

// The race detector cannot see the loads of assembly. It would miss the order that
// a lookup gives to its caller's memory, and report races where there are none.
var hasKernel = false

func (c *core[K]) lookupByKernel(*view[K], []K, []mapping.Slot) {
	panic("optimistic: this build has no kernel")
}
