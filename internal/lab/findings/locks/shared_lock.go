package locks

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/locks/pglocks"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lwlock"
)

var sharedLock = findings.Claim{
	ID:       "shared-lock",
	Source:   thread,
	Headline: "One atomic add beats a spinlock for a shared lock, and padding helps.",
	Text: "Taking a shared lock by one atomic add, not under a spinlock, raised a read-only server from " +
		"146,904 to 590,446 TPS on 32 cores. Padding each lock to a cache line makes partitions effective, " +
		"more partitions do nothing for hot pages, and add against compare-and-swap may be a wash.",
	Rule: "With one goroutine a core looking up pages under shared locks: on a hot page the add must beat the " +
		"spinlock, even if that has 64 times the partitions; and padded locks must beat packed ones both when " +
		"each goroutine keeps to its own partition and when all roam, as a server's clients do. Only the order is " +
		"compared, since the published figures are a whole server's. Roaming is not judged below 8 cores, and " +
		"below 32 a tie says nothing.",
	Run: testSharedLock,
}

const (
	sharedLockCores = 32
	// PostgreSQL had 16 buffer partitions at the time.
	sharedLockFew, sharedLockMany = 16, 1024
)

// sharedLockTimes are the timings with one goroutine a core.
type sharedLockTimes struct {
	guarded, guardedMany, cas, add measure.Timing // on a hot page
	packedOwn, paddedOwn           measure.Timing // each in its own partition
	packedEven, paddedEven         measure.Timing // on all pages alike
}

func testSharedLock(l *findings.Lab) (findings.Judgement, error) {
	table, err := newSharedLockTable(l.Seed)
	if err != nil {
		return findings.Judgement{}, err
	}
	var times sharedLockTimes
	chart := report.Chart{
		Title: "Lookups under shared locks, nine in ten of one page",
		X:     report.Axis{Label: "goroutines", Log: true},
		Y:     report.Axis{Label: "time (ns per lookup)"},
	}
	for _, crowd := range l.GoroutineCounts() {
		hot := table.hotPage(crowd)
		entrants := []findings.Entrant{
			hot.entrant("spinlock", sharedLocks[pglocks.GuardedLock](sharedLockFew)),
			hot.entrant("spinlock, 1,024 partitions", sharedLocks[pglocks.GuardedLock](sharedLockMany)),
			hot.entrant("compare-and-swap", sharedLocks[pglocks.CASLock](sharedLockFew)),
			hot.entrant("atomic add", sharedLocks[lwlock.RWLock](sharedLockFew)),
			hot.entrant("sync.RWMutex", sharedLocks[sharedLockStd](sharedLockFew)),
		}
		if crowd == l.Cores {
			entrants[0].Published, entrants[3].Published = findings.TPS(146_904), findings.TPS(590_446)
		}
		t, err := l.RaceParallel(fmt.Sprintf("hot page, goroutines: %d", crowd), crowd, entrants...)
		if err != nil {
			return findings.Judgement{}, err
		}
		for i, e := range entrants {
			chart.Add(e.Name, report.At(float64(crowd), t[i]))
		}
		if crowd == l.Cores {
			times.guarded, times.guardedMany, times.cas, times.add = t[0], t[1], t[2], t[3]
		}
	}
	l.Charts = append(l.Charts, chart)

	if times.packedOwn, times.paddedOwn, err = sharedLockPadding(l, "own partition", table.ownPartition(l.Cores)); err != nil {
		return findings.Judgement{}, err
	}
	if times.packedEven, times.paddedEven, err = sharedLockPadding(l, "all pages alike", table.allPages(l.Cores)); err != nil {
		return findings.Judgement{}, err
	}
	return judgeSharedLock(l.Machine, times), nil
}

func sharedLockPadding(l *findings.Lab, name string, load sharedLockLoad) (packed, padded measure.Timing, err error) {
	t, err := l.RaceCopies(fmt.Sprintf("%s, goroutines: %d", name, l.Cores), l.Cores, func() ([]findings.Entrant, error) {
		return []findings.Entrant{
			load.entrant("atomic add, packed", sharedLocks[lwlock.Unpadded](sharedLockFew)),
			load.entrant("atomic add, padded", sharedLocks[lwlock.RWLock](sharedLockFew)),
		}, nil
	})
	if err != nil {
		return packed, padded, err
	}
	return t[0], t[1], nil
}

// sharedLockStd is Go's own lock, padded as the others are.
type sharedLockStd struct {
	sync.RWMutex
	_ [lwlock.CacheLine - unsafe.Sizeof(sync.RWMutex{})]byte
}

func judgeSharedLock(m findings.Machine, t sharedLockTimes) findings.Judgement {
	return findings.Judgement{
		Parts: []report.Part{
			m.Contended(sharedLockCores, findings.State("On a hot page the add beats the spinlock.",
				"the add's speed over the spinlock's", 4.02).Beats(t.add, t.guarded)),
			m.Contended(sharedLockCores, findings.State("More partitions do not save the spinlock there.",
				"the add's speed over the spinlock's with 1,024 partitions", 0).Beats(t.add, t.guardedMany)),
			m.Contended(sharedLockCores, findings.State("Padding helps when each goroutine keeps to its own partition.",
				"the speed of padded locks over packed ones, in own partitions", 0).Beats(t.paddedOwn, t.packedOwn)),
			m.OnManyCores(sharedLockCores, findings.State("Padding helps when all roam.",
				"the speed of padded locks over packed ones, roaming", 0).Beats(t.paddedEven, t.packedEven)),
		},
		Reason: fmt.Sprintf("With %d cores the add is %.2fx as fast as compare-and-swap. Releasing a spinlock takes an atomic "+
			"instruction in Go and not in C, which counts against it here. A roaming goroutine must mostly fetch a lock's "+
			"line from another core, padded or not, so padding pays only when many want one line at once.",
			m.Cores, findings.Speedup(t.add, t.cas)),
	}
}
