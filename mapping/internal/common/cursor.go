package common

import (
	"iter"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/invariants"
)

// A Cursor is the position in a table at which the last loop over All broke off.
// The next loop starts there. A caller who deletes the first entry again and again
// thus passes each empty position once, and not once for each entry.
//
// All is a read, so a cursor is atomic (rule 5). It decides only the order.
type Cursor struct{ position uintptr }

// Visited is called for each position of each lap, in builds that check invariants.
// Tests set it.
var Visited func()

// Advance makes the next lap start one position later.
func (c *Cursor) Advance() { atomic.AddUintptr(&c.position, 1) }

// Lap yields each position from 0 to n-1 once, starting at the cursor.
func (c *Cursor) Lap(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		i := int(atomic.LoadUintptr(&c.position))
		for range n {
			if i >= n {
				i = 0
			}
			if invariants.Enabled && Visited != nil {
				Visited()
			}
			if !yield(i) {
				atomic.StoreUintptr(&c.position, uintptr(i))
				return
			}
			i++
		}
	}
}
