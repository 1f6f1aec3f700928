package policy

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/mapping"
)

// Marks counts each frame's recent uses, up to a ceiling. Copies share the counts.
type Marks struct {
	counts  []atomic.Uint32
	ceiling uint32
}

func newMarks(frames int, ceiling uint32) Marks {
	return Marks{hugepage.Make[atomic.Uint32](frames), ceiling}
}

// Touch counts a use of the frame. Of two at one instant it may count one. It is
// generic only so that it inlines in a user's package: see package key.
func Touch[S ~uint32](m *Marks, frame S) {
	count := &m.counts[frame]
	if n := count.Load(); n < m.ceiling {
		count.CompareAndSwap(n, n+1)
	}
}

// Spare makes the frame look as much used as any can.
func (m *Marks) Spare(frame mapping.Slot) { m.counts[frame].Store(m.ceiling) }
