package locks

import (
	"fmt"
	"slices"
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
		"each goroutine keeps to its own partition and when all read all pages, as a server's clients do. Only the order is " +
		"compared, since the published figures are a whole server's. The last is not judged below 8 cores, and " +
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
	for _, goroutines := range l.GoroutineCounts() {
		hot, own, all := table.hotPage(goroutines), table.ownPartition(goroutines), table.allPages(goroutines)
		// The judged cases share their rounds, so that each is spread over the whole
		// of the time. Raced alone, the hot page would see one spell of the machine.
		t, err := l.RaceCopies(fmt.Sprint("hot page, goroutines: ", goroutines), goroutines, func() ([]findings.Entrant, error) {
			entrants := lockEntrants(hot)
			if goroutines != l.Cores {
				return entrants, nil
			}
			entrants[0].Published, entrants[3].Published = findings.TPS(146_904), findings.TPS(590_446)
			return slices.Concat(entrants, paddingEntrants("own partition", own), paddingEntrants("all pages alike", all)), nil
		})
		if err != nil {
			return findings.Judgement{}, err
		}
		for i, e := range lockEntrants(hot) {
			chart.Add(e.Name, report.At(float64(goroutines), t[i]))
		}
		if goroutines == l.Cores {
			times = sharedLockTimes{t[0], t[1], t[2], t[3], t[5], t[6], t[7], t[8]}
		}
	}
	l.Charts = append(l.Charts, chart)
	return judgeSharedLock(l.Machine, times), nil
}

func lockEntrants(load sharedLockLoad) []findings.Entrant {
	return []findings.Entrant{
		load.entrant("spinlock", sharedLocks[pglocks.GuardedLock](sharedLockFew)),
		load.entrant("spinlock, 1,024 partitions", sharedLocks[pglocks.GuardedLock](sharedLockMany)),
		load.entrant("compare-and-swap", sharedLocks[pglocks.CASLock](sharedLockFew)),
		load.entrant("atomic add", sharedLocks[lwlock.RWLock](sharedLockFew)),
		load.entrant("sync.RWMutex", sharedLocks[sharedLockStd](sharedLockFew)),
	}
}

func paddingEntrants(name string, load sharedLockLoad) []findings.Entrant {
	packed := load.entrant("atomic add, packed", sharedLocks[lwlock.Unpadded](sharedLockFew))
	padded := load.entrant("atomic add, padded", sharedLocks[lwlock.RWLock](sharedLockFew))
	packed.Case = fmt.Sprintf("%s, goroutines: %d", name, len(load.scripts))
	padded.Case = packed.Case
	return []findings.Entrant{packed, padded}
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
			m.OnManyCores(sharedLockCores, findings.State("Padding helps when all goroutines read all pages.",
				"the speed of padded locks over packed ones, on all pages", 0).Beats(t.paddedEven, t.packedEven)),
		},
		Reason: fmt.Sprintf("With %d cores the add is %.2fx as fast as compare-and-swap. Releasing a spinlock takes an atomic "+
			"instruction in Go and not in C, which counts against it here. A goroutine that reads all pages must mostly "+
			"fetch a lock's cache line from another core, padded or not, so padding pays only when many want one line at once.",
			m.Cores, findings.Speedup(t.add, t.cas)),
	}
}
