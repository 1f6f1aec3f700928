package lwlock

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// An arena keeps two locks, and the count that they guard, on separate lines.
// Its loops name the locks' types, so that the calls are inlined as in real use.
type arena struct {
	ours   RWLock
	std    sync.RWMutex
	_      [2 * CacheLine]byte
	writes int
	_      [CacheLine]byte
}

// A mix is a way to use a lock.
type mix struct {
	name string
	// exclusive has a bit set for each of 64 acquisitions that writes.
	exclusive uint64
	// pause is the length of an idle loop between acquisitions.
	pause int
}

const oneIn16 = 0x0001_0001_0001_0001

// next pauses, and reports whether acquisition i writes.
func (m mix) next(i int) bool {
	if m.pause > 0 {
		idle(m.pause)
	}
	return m.exclusive>>(i&63)&1 != 0
}

// idle stands for the caller's other work. Inlined, its two copies would run at
// different speeds, by the luck of their alignment.
//
//go:noinline
func idle(n int) {
	for range n {
	}
}

func (a *arena) useOurs(n int, m mix) {
	for i := range n {
		if m.next(i) {
			a.ours.Lock()
			a.writes++
			a.ours.Unlock()
		} else {
			a.ours.RLock()
			a.ours.RUnlock() //nolint:staticcheck // The lock alone is timed.
		}
	}
}

func (a *arena) useStd(n int, m mix) {
	for i := range n {
		if m.next(i) {
			a.std.Lock()
			a.writes++
			a.std.Unlock()
		} else {
			a.std.RLock()
			a.std.RUnlock() //nolint:staticcheck // The lock alone is timed.
		}
	}
}

// BenchmarkAgainstRWMutex reports RWLock's time over sync.RWMutex's.
func BenchmarkAgainstRWMutex(b *testing.B) {
	for _, m := range []mix{
		{"shared", 0, 0}, {"exclusive", ^uint64(0), 0}, {"mixed", oneIn16, 0}, {"mixed-with-work", oneIn16, 400},
	} {
		for _, goroutines := range []int{1, 2, 8} {
			b.Run(fmt.Sprintf("mode=%s/goroutines=%d", m.name, goroutines), func(b *testing.B) {
				a := new(arena)
				contestant := func(name string, use func(int, mix)) measure.Contestant {
					return measure.Contestant{Name: name, Run: measure.Parallel(goroutines, func(_, n int) error {
						use(n, m)
						return nil
					})}
				}
				t, err := measure.Interleave(b.Context(), measure.Options{Rounds: 21},
					contestant("RWLock", a.useOurs), contestant("RWMutex", a.useStd))
				require.NoError(b, err)
				b.ReportMetric(t[0].Median, "ns/op")
				b.ReportMetric(t[1].Median, "RWMutex-ns/op")
				b.ReportMetric(measure.Compare(t[0], t[1]).Median, "ratio")
			})
		}
	}
}
