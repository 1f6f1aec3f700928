package locks

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/optimistic"
	"github.com/bufmap/bufmap/mapping/partitioned"
)

var lookupCache = findings.Claim{
	ID:       "lookup-cache",
	Source:   thread,
	Headline: "A private cache of four lookups spares the shared table.",
	Text: "Proposed, never measured: a private cache of each backend's last 4-5 buffer lookups spares the shared " +
		"table. The simplehash thread adds that interleaved heap and index records defeat a cache of one. " +
		"Neither has a figure to reproduce, so the loads and the rule are ours.",
	Rule: "On heap and index pages in turn, a cache of four must pass fewer than one lookup in ten to the table, " +
		"and a cache of one more than nine in ten. With one goroutine a core on three hot pages, the cache of " +
		"four must beat no cache in front of a partitioned table, which is PostgreSQL's kind. That is not judged " +
		"below 8 cores, and below the thread's 32 a tie says nothing. No pool takes part: a pin is an atomic add on a mock frame.",
	Run: testLookupCache,
}

// lookupCacheResults are one race's times, and the shares of its lookups that
// reached the table.
type lookupCacheResults struct {
	locked, lockedFour, lockFree, lockFreeFour measure.Timing
	passedByOne, passedByFour                  float64
}

func (r lookupCacheResults) lockedGain() float64 { return findings.Speedup(r.lockedFour, r.locked) }
func (r lookupCacheResults) lockFreeGain() float64 {
	return findings.Speedup(r.lockFreeFour, r.lockFree)
}

func testLookupCache(l *findings.Lab) (findings.Judgement, error) {
	locked, err1 := partitioned.New(partitioned.Config[mapping.Tag]{Capacity: lookupCachePages, Seed: l.Seed})
	lockFree, err2 := optimistic.New(optimistic.Config[mapping.Tag]{Capacity: lookupCachePages, Seed: l.Seed})
	if err := errors.Join(err1, err2); err != nil {
		return findings.Judgement{}, err
	}
	frames := newLookupCacheFrames(locked, lockFree)

	race := func(name string, goroutines int, page func(step int) int) (r lookupCacheResults, err error) {
		script := lookupCacheScript(page)
		one := newLookupCacheBackends(locked, frames, 1, goroutines)
		four := newLookupCacheBackends(locked, frames, lookupCacheSize, goroutines)
		t, err := l.RaceParallel(fmt.Sprintf("%s, goroutines: %d", name, goroutines), goroutines,
			newLookupCacheBackends(locked, frames, 0, goroutines).entrant("partitioned", script),
			one.entrant("partitioned, cache of 1", script),
			four.entrant("partitioned, cache of 4", script),
			newLookupCacheBackends(lockFree, frames, 0, goroutines).entrant("optimistic", script),
			newLookupCacheBackends(lockFree, frames, lookupCacheSize, goroutines).entrant("optimistic, cache of 4", script))
		if err != nil {
			return r, err
		}
		return lookupCacheResults{t[0], t[2], t[3], t[4], one.passed(), four.passed()}, nil
	}

	inTurn, err := race("heap and index in turn", 1, lookupCacheInserts)
	if err != nil {
		return findings.Judgement{}, err
	}
	random := rand.New(rand.NewPCG(l.Seed, 0))
	scattered, err := race("random pages", 1, func(int) int { return random.IntN(lookupCachePages) })
	if err != nil {
		return findings.Judgement{}, err
	}
	var hot lookupCacheResults
	chart := report.Chart{
		Title: "Looking up and pinning three hot pages",
		X:     report.Axis{Label: "goroutines", Log: true},
		Y:     report.Axis{Label: "time (ns per lookup)"},
	}
	for _, goroutines := range l.GoroutineCounts() {
		before := len(l.Rows)
		r, err := race("three hot pages", goroutines, func(step int) int { return step % 3 })
		if err != nil {
			return findings.Judgement{}, err
		}
		for _, row := range l.Rows[before:] {
			chart.Add(row.Name, report.At(float64(goroutines), row.Time))
		}
		if goroutines == l.Cores {
			hot = r
		}
	}
	l.Charts = append(l.Charts, chart)
	return judgeLookupCache(l.Machine, inTurn, hot, scattered), nil
}

// lookupCacheInserts is the pages that single-row inserts visit: a heap page and
// an index leaf in turn, each until it is full.
func lookupCacheInserts(step int) int {
	const rowsPerHeapPage, rowsPerLeaf = 226, 366 // for one integer column
	row := step / 2
	if step%2 == 0 {
		return row / rowsPerHeapPage
	}
	return lookupCachePages/2 + row/rowsPerLeaf
}

func judgeLookupCache(m findings.Machine, inTurn, hot, scattered lookupCacheResults) findings.Judgement {
	return findings.Judgement{
		Parts: []report.Part{
			findings.State("A cache of four spares the table most lookups.", "the share of lookups that pass a cache of four", 0).
				Counted(inTurn.passedByFour, inTurn.passedByFour < 0.1),
			findings.State("Heap and index pages in turn defeat a cache of one.", "the share of lookups that pass a cache of one", 0).
				Counted(inTurn.passedByOne, inTurn.passedByOne > 0.9),
			m.OnManyCores(sharedLockCores, findings.State("On hot pages that every core shares, the cache of four is faster.",
				"the speed with the cache over that without", 0).Beats(hot.lockedFour, hot.locked)),
		},
		Reason: fmt.Sprintf("Its authors never measured this, and these times are of a table and a mock frame, not of a pool. "+
			"In front of the partitioned table the cache of four makes a lookup and pin %.2fx as fast on heap and index "+
			"pages in turn, and %.2fx on random pages. In front of the optimistic table it gives %.2fx and %.2fx, and "+
			"%.2fx on the hot pages. It cannot spare the pin, for which the cores still contend.",
			inTurn.lockedGain(), scattered.lockedGain(), inTurn.lockFreeGain(), scattered.lockFreeGain(), hot.lockFreeGain()),
	}
}
