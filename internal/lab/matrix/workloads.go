package matrix

import (
	"math/rand/v2"
	"slices"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/mapping"
)

// A Workload is a pattern of operations, for a table of any size.
type Workload struct {
	Name, About string
	// space is nil for scattered pages.
	space  space
	ending Ending
	part   func(part) []step
}

// Workloads is the one list of workloads.
func Workloads() []Workload {
	return []Workload{
		{Name: "hit", About: "lookups that hit, uniformly at random", part: hits},
		{Name: "miss", About: "lookups that miss", part: misses},
		{Name: "zipf", About: "hits under Zipf's law, with exponent 1.01", part: zipf},
		{Name: "hot", About: "hits on four hot pages", part: hot},
		{Name: "scan", About: "hits on one table's blocks, in order", space: consecutive, part: scan},
		{Name: "churn", About: "a delete and an insert in turn, at constant size", part: churn},
		{Name: "mixed", About: "90% hits and 10% churn", part: mixed},
		{Name: "grow", About: "inserts into a table that starts empty", ending: Renew, part: grow},
		{Name: "recovery", About: "hits on 1,000 partitions, heap and index in turn", space: heapsAndIndexes, part: recovery},
		{Name: "databases", About: "hits on the same 100 catalogs in many databases", space: catalogs, part: hits},
	}
}

// StartsEmpty reports whether the workload grows a table from nothing.
func (w Workload) StartsEmpty() bool { return w.ending == Renew }

// FindWorkload returns the workload of the given name.
func FindWorkload(name string) (Workload, error) {
	return errtext.Find("workload", name, Workloads(), func(w Workload) string { return w.Name })
}

// MaxEntries is the size of the largest table.
const MaxEntries = 1 << 30

// A Shape is the size of a script.
type Shape struct {
	Entries, Goroutines int
	Seed                uint64
}

// Ops returns the number of operations in all of a looping script's parts: too
// many for a branch predictor to learn, and enough to reach most of a large
// table.
func (s Shape) Ops() int { return 2 * min(max(s.Entries, 1<<16), 1<<22) }

// Generate works out a workload's script. Sites 0 to Entries-1 are in the table
// at the start, each with its number for a slot.
func Generate[K Key](w Workload, s Shape) *Script[K] {
	space := w.space
	if space == nil {
		space = scattered(s.Seed)
	}
	ops := func(steps []step) []Op[K] {
		ops := make([]Op[K], len(steps))
		for i, st := range steps {
			ops[i] = Op[K]{keyAt[K](space(st.site)), st.slot, st.verb}
		}
		return ops
	}
	script := &Script[K]{Entries: s.Entries, Ending: w.ending}
	if w.ending == Loop {
		script.Preload = ops(grow(part{entries: s.Entries, of: 1}))
	}
	for i := range s.Goroutines {
		script.Parts = append(script.Parts, ops(w.part(part{
			Rand:    rand.New(rand.NewPCG(s.Seed, uint64(i))),
			entries: s.Entries, length: max(s.Ops()/s.Goroutines, 1<<10), index: i, of: s.Goroutines,
		})))
	}
	return script
}

// Keys returns the inserts of n scattered keys.
func Keys[K Key](n int, seed uint64) []Op[K] {
	return Generate[K](Workload{ending: Renew, part: grow}, Shape{n, 1, seed}).Parts[0]
}

// A step is an operation on a site, which has yet to be given a key type.
type step struct {
	verb Verb
	site uint32
	slot mapping.Slot
}

func hit(site int) step { return step{Lookup, uint32(site), mapping.Slot(site)} }

// A part is one goroutine's share of a script, to be filled.
type part struct {
	*rand.Rand
	entries, length, index, of int
}

func (p part) each(next func(i int) step) []step {
	steps := make([]step, p.length)
	for i := range steps {
		steps[i] = next(i)
	}
	return steps
}

// absent returns the nth site outside the table that is this part's own.
func (p part) absent(n int) uint32 { return uint32(p.entries + n*p.of + p.index) }

func hits(p part) []step { return p.each(func(int) step { return hit(p.IntN(p.entries)) }) }

func misses(p part) []step {
	return p.each(func(i int) step { return step{Lookup, p.absent(i), mapping.NoSlot} })
}

func zipf(p part) []step {
	ranks := rand.NewZipf(p.Rand, 1.01, 1, uint64(p.entries-1))
	// A prime stride keeps the favourites from being the first entries inserted,
	// which most tables place best.
	const stride = 2147483647
	return p.each(func(int) step { return hit(int((ranks.Uint64() + 1) * stride % uint64(p.entries))) })
}

func hot(p part) []step {
	return p.each(func(int) step { return hit(int(int64(2*p.IntN(4)+1) * int64(p.entries) / 8)) })
}

func scan(p part) []step {
	start := p.entries / p.of * p.index
	return p.each(func(i int) step { return hit((start + i) % p.entries) })
}

func grow(p part) []step {
	steps := make([]step, 0, p.entries/p.of+1)
	for site := p.index; site < p.entries; site += p.of {
		steps = append(steps, step{Insert, uint32(site), mapping.Slot(site)})
	}
	return steps
}

// recovery replays inserts into a table that is partitioned by hash: each picks
// a partition at random, and touches a page of its heap and one of its index.
func recovery(p part) []step {
	heap := 0
	return p.each(func(i int) step {
		if i%2 == 0 {
			heap = p.IntN(p.entries) &^ 1
		}
		return hit(min(heap+i%2, p.entries-1))
	})
}

func churn(p part) []step { return p.replacing(0, 0) }

// mixed reads the first seven eighths of the slots, and churns the rest.
func mixed(p part) []step { return p.replacing(18, max(1, p.entries-max(p.entries/8, p.of))) }

// replacing gives random slots, from the first that is not stable, to new keys,
// with the given number of hits on stable slots before each. Its second half
// undoes the first, in reverse.
func (p part) replacing(hitsEach, stable int) []step {
	own := (p.entries - stable - p.index + p.of - 1) / p.of
	if own < 1 { // More goroutines than slots.
		return misses(p)
	}
	tenants := make([]uint32, own)
	for i := range tenants {
		tenants[i] = uint32(stable + i*p.of + p.index)
	}
	type swap struct {
		out, in uint32
		slot    mapping.Slot
	}
	swaps := make([]swap, p.length/(hitsEach+2)/2)
	for n := range swaps {
		i := p.IntN(own)
		swaps[n] = swap{tenants[i], p.absent(n), mapping.Slot(stable + i*p.of + p.index)}
		tenants[i] = swaps[n].in
	}
	for _, s := range slices.Backward(swaps) {
		swaps = append(swaps, swap{s.in, s.out, s.slot})
	}
	steps := make([]step, 0, p.length)
	for _, s := range swaps {
		for range hitsEach {
			steps = append(steps, hit(p.IntN(stable)))
		}
		steps = append(steps, step{Delete, s.out, s.slot}, step{Insert, s.in, s.slot})
	}
	return steps
}
