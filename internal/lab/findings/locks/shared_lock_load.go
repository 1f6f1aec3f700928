package locks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/chained"
)

// A sharedLocker is a reader's side of a lock. Every form is called through it,
// so none gains by being inlined.
type sharedLocker interface {
	RLock()
	TryRLock() bool
	RUnlock()
}

// sharedLocks returns the locks of one array. n is a power of two.
func sharedLocks[L any, P interface {
	*L
	sharedLocker
}](n int) []sharedLocker {
	array, locks := make([]L, n), make([]sharedLocker, n)
	for i := range array {
		locks[i] = P(&array[i])
	}
	return locks
}

const (
	sharedLockPages = 1024
	sharedLockSteps = 4096 // the lookups that a goroutine repeats
)

// A sharedLockTable is a buffer table that maps block b to slot b.
type sharedLockTable struct {
	mapper *chained.Map[mapping.Tag]
	pages  []sharedLockPage
	rng    *rand.Rand
}

// A sharedLockPage has the hash whose low bits pick its partition.
type sharedLockPage struct{ block, hash uint32 }

func sharedLockTag(block uint32) mapping.Tag {
	return mapping.Tag{RelFile: mapping.RelFile{Tablespace: 1663, Database: 5, Relation: 16384}, Block: block}
}

func newSharedLockTable(seed uint64) (*sharedLockTable, error) {
	mapper, err := chained.New(chained.Config[mapping.Tag]{Capacity: sharedLockPages, Seed: seed})
	if err != nil {
		return nil, err
	}
	t := &sharedLockTable{mapper: mapper, rng: rand.New(rand.NewPCG(seed, 0))}
	for block := range uint32(sharedLockPages) {
		mapper.Insert(sharedLockTag(block), mapping.Slot(block))
		t.pages = append(t.pages, sharedLockPage{block, uint32(hashfn.PG(sharedLockTag(block)))})
	}
	return t, nil
}

// A sharedLockLoad is a script of lookups for each goroutine.
type sharedLockLoad struct {
	mapper  *chained.Map[mapping.Tag]
	scripts [][sharedLockSteps]sharedLockPage
}

// load draws each goroutine's lookups evenly from the pages given for it.
func (t *sharedLockTable) load(goroutines int, pagesOf func(goroutine int) []sharedLockPage) sharedLockLoad {
	scripts := make([][sharedLockSteps]sharedLockPage, goroutines)
	for g := range scripts {
		pages := pagesOf(g)
		for i := range scripts[g] {
			scripts[g][i] = pages[t.rng.IntN(len(pages))]
		}
	}
	return sharedLockLoad{t.mapper, scripts}
}

func (t *sharedLockTable) allPages(goroutines int) sharedLockLoad {
	return t.load(goroutines, func(int) []sharedLockPage { return t.pages })
}

// hotPage sends nine lookups in ten to one page.
func (t *sharedLockTable) hotPage(goroutines int) sharedLockLoad {
	pages := slices.Concat(t.pages, slices.Repeat(t.pages[:1], 9*len(t.pages)))
	return t.load(goroutines, func(int) []sharedLockPage { return pages })
}

// ownPartition gives neighbouring goroutines the pages of neighbouring locks.
func (t *sharedLockTable) ownPartition(goroutines int) sharedLockLoad {
	return t.load(goroutines, func(g int) []sharedLockPage {
		return slices.DeleteFunc(slices.Clone(t.pages), func(p sharedLockPage) bool {
			return p.hash%sharedLockFew != uint32(g)%sharedLockFew
		})
	})
}

func (w sharedLockLoad) entrant(name string, locks []sharedLocker) findings.Entrant {
	var lookups, retries atomic.Int64
	run := measure.Parallel(len(w.scripts), func(g, n int) error {
		retried, err := w.lookUp(locks, &w.scripts[g], n)
		lookups.Add(int64(n))
		retries.Add(retried)
		return err
	})
	return findings.Entrant{
		Contestant: measure.Contestant{Name: name, Run: run},
		Counts: func() []report.Count {
			return []report.Count{
				{Key: "hottest_lock_share", Value: w.hottestShare(len(locks))},
				{Key: "retries_per_1k", Value: 1000 * float64(retries.Load()) / float64(lookups.Load())},
			}
		},
	}
}

// sharedLockSample is how seldom a lookup starts with TryRLock, to see whether a
// first try fails. The rest use RLock, which is the code that the claim is about.
const sharedLockSample = 32

// lookUp does n lookups, and estimates how many failed their first try at the
// lock. Nobody writes, so only another reader can have caused that.
func (w sharedLockLoad) lookUp(locks []sharedLocker, script *[sharedLockSteps]sharedLockPage, n int) (retries int64, err error) {
	for i := range n {
		page := script[i%sharedLockSteps]
		lock := locks[page.hash&uint32(len(locks)-1)]
		if i%sharedLockSample != 0 {
			lock.RLock()
		} else if !lock.TryRLock() {
			retries += sharedLockSample
			lock.RLock()
		}
		slot, _ := w.mapper.Lookup(sharedLockTag(page.block))
		lock.RUnlock()
		if slot != mapping.Slot(page.block) {
			return retries, fmt.Errorf("block %d was found in slot %d", page.block, slot)
		}
	}
	return retries, nil
}

// hottestShare returns the share of all lookups that take the busiest lock.
func (w sharedLockLoad) hottestShare(partitions int) float64 {
	taken := make([]int, partitions)
	for g := range w.scripts {
		for _, page := range &w.scripts[g] {
			taken[page.hash%uint32(partitions)]++
		}
	}
	return float64(slices.Max(taken)) / float64(len(w.scripts)*sharedLockSteps)
}
