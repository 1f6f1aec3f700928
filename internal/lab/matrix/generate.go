package matrix

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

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
	script, steps := &Script[K]{Entries: s.Entries, Ending: Renew}, part.fill
	if !w.StartsEmpty() {
		script.Preload, script.Ending, steps = ops(part{entries: s.Entries, of: 1}.fill()), Loop, part.loop
	}
	length := max(s.Ops()/s.Goroutines, 1<<10) / opsPerSwap * opsPerSwap
	for i := range s.Goroutines {
		script.Parts = append(script.Parts, ops(steps(part{
			Workload: w, Rand: rand.New(rand.NewPCG(s.Seed, uint64(i))),
			entries: s.Entries, length: length, index: i, of: s.Goroutines,
		})))
	}
	return script
}

// Keys returns the inserts of n scattered keys.
func Keys[K Key](n int, seed uint64) []Op[K] {
	return Generate[K](Workload{}, Shape{n, 1, seed}).Parts[0]
}

// A step is an operation on a site, which has yet to be given a key type.
type step struct {
	verb Verb
	site uint32
	slot mapping.Slot
}

// A part is one goroutine's share of a workload.
type part struct {
	Workload
	*rand.Rand
	entries, length, index, of int
}

// fill inserts the part's share of the entries.
func (p part) fill() []step {
	steps := make([]step, 0, p.entries/p.of+1)
	for site := p.index; site < p.entries; site += p.of {
		steps = append(steps, step{Insert, uint32(site), mapping.Slot(site)})
	}
	return steps
}

// loop returns operations in the shares of the mix, which leave the table as they found it.
//
// Hits and misses come in random order, since to tell them apart is a branch of the
// table's. Churn comes at even intervals, since to tell it from a lookup is a branch
// of the player's, whose misprediction is no cost of the table.
func (p part) loop() []step {
	stable := p.stable()
	swaps := p.swaps(stable)
	lookups := p.length - 2*len(swaps)
	next := p.lookups(lookups, stable, len(swaps))

	steps := make([]step, 0, p.length)
	for n, s := range swaps {
		before := int(int64(lookups) * int64(n+1) / int64(len(swaps)))
		for len(steps) < before+2*n {
			steps = append(steps, next())
		}
		steps = append(steps, step{Delete, s.out, s.slot}, step{Insert, s.in, s.slot})
	}
	for len(steps) < p.length { // There is no churn.
		steps = append(steps, next())
	}
	return steps
}

// stable returns the number of slots, from 0, that hits go to. Churn has the rest, so
// that no goroutine reads a key that another changes.
func (p part) stable() int {
	switch {
	case p.Mix.Churn == 0:
		return p.entries
	case p.Mix.Hits == 0:
		return 0
	}
	return max(1, p.entries-max(p.entries/8, p.of))
}

// absent returns the nth site outside the table that is this part's own.
func (p part) absent(n int) uint32 { return uint32(p.entries + n*p.of + p.index) }

// A swap gives a slot to another key.
type swap struct {
	out, in uint32
	slot    mapping.Slot
}

// opsPerSwap counts a swap's delete and insert, and those that undo it.
const opsPerSwap = 4

// swaps returns the part's churn: random slots of its own go to new keys, and then the
// second half undoes the first, in reverse. With more goroutines than slots it may have none.
func (p part) swaps(stable int) []swap {
	own := (p.entries - stable - p.index + p.of - 1) / p.of
	if own < 1 {
		return nil
	}
	slotAt := func(i int) int { return stable + i*p.of + p.index }
	tenants := make([]uint32, own)
	for i := range tenants {
		tenants[i] = uint32(slotAt(i))
	}
	swaps := make([]swap, max(1, int(float64(p.length)*p.Mix.Churn/100/opsPerSwap)))
	for n := range swaps {
		i := p.IntN(own)
		swaps[n] = swap{tenants[i], p.absent(n), mapping.Slot(slotAt(i))}
		tenants[i] = swaps[n].in
	}
	for _, s := range slices.Backward(swaps) {
		swaps = append(swaps, swap{s.in, s.out, s.slot})
	}
	return swaps
}

// lookups returns a source of n lookups. Those that miss ask for the absent sites
// from the given one on, each once.
func (p part) lookups(n, stable, absent int) func() step {
	hits, nextHit := 0, p.hits(stable)
	if p.Mix.Hits > 0 {
		hits = int(math.Round(float64(n) * p.Mix.Hits / (p.Mix.Hits + p.Mix.Misses)))
	}
	return func() step {
		isHit := hits == n || hits > 0 && p.IntN(n) < hits
		n--
		if !isHit {
			absent++
			return step{Lookup, p.absent(absent - 1), mapping.NoSlot}
		}
		hits--
		site := nextHit()
		return step{Lookup, uint32(site), mapping.Slot(site)}
	}
}

// hits returns a source of sites below n, in the workload's pattern.
func (p part) hits(n int) func() int {
	switch p.pattern {
	case fourEntries:
		draw := p.draw(4)
		return func() int { return int(int64(2*draw()+1) * int64(n) / 8) }
	case inOrder:
		site := n/p.of*p.index - 1
		return func() int {
			site = (site + 1) % n
			return site
		}
	case heapThenIndex:
		draw, site := p.draw(n), 1
		return func() int {
			if site++; site%2 == 0 {
				site = draw() &^ 1
			}
			return min(site, n-1)
		}
	default:
		return p.draw(n)
	}
}

// draw returns a source of random numbers below n, with the workload's skew.
func (p part) draw(n int) func() int {
	if p.Skew == 0 {
		return func() int { return p.IntN(n) }
	}
	// A prime stride keeps the favourites from being the first entries inserted,
	// which most tables place best.
	const stride = 2147483647
	rank := zipf(p.Rand, n, p.Skew)
	return func() int { return int(int64(rank()) * stride % int64(n)) }
}
