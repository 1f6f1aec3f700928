package policy

import (
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

func eachPolicy(t *testing.T, test func(*testing.T, Constructor)) {
	t.Run("clock", func(t *testing.T) { test(t, NewClock) })
	t.Run("adaptive", func(t *testing.T) { test(t, NewAdaptive) })
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a long run of references")
	}
}

func allClean(mapping.Slot) Status { return Clean }

func hashOf(page int) uint64 { return Hash(key.Words{A: uint64(page)}) }

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// A testPool is a Simulator with a map of pages, and frames that can be dirty.
type testPool struct {
	*Simulator
	frameOf  map[int]mapping.Slot
	pages    []int
	statuses []Status
	unused   int // the lowest page that take has not given out

	misses, statusCalls int
}

func newTestPool(newPolicy Constructor, frames int) *testPool {
	p := &testPool{frameOf: map[int]mapping.Slot{}, pages: make([]int, frames), statuses: make([]Status, frames)}
	p.Simulator = NewSimulator(func(frames, maxFrames int, _ func(mapping.Slot) Status) Policy {
		return newPolicy(frames, maxFrames, func(frame mapping.Slot) Status {
			p.statusCalls++
			return p.statuses[frame]
		})
	}, frames)
	return p
}

// full returns a pool whose frame i holds page i, used once.
func full(newPolicy Constructor, frames int) *testPool {
	p := newTestPool(newPolicy, frames)
	p.getAll(p.take(frames), 1)
	return p
}

// take returns n pages that were never seen.
func (p *testPool) take(n int) []int {
	pages := make([]int, n)
	for i := range pages {
		pages[i] = p.unused + i
	}
	p.unused += n
	return pages
}

func (p *testPool) read(page int, origin Origin) mapping.Slot {
	frame, evicted := p.Miss(hashOf(page), origin, nil)
	if evicted {
		delete(p.frameOf, p.pages[frame])
	}
	p.misses++
	p.frameOf[page], p.pages[frame], p.statuses[frame] = frame, page, Clean
	return frame
}

func (p *testPool) get(page int) mapping.Slot {
	frame, ok := p.frameOf[page]
	if !ok {
		return p.read(page, Demanded)
	}
	p.Hit(frame)
	return frame
}

// getAll gets each page so many times in a row.
func (p *testPool) getAll(pages []int, times int) {
	for _, page := range pages {
		for range times {
			p.get(page)
		}
	}
}

// hotSet returns n new pages, which it has been through four times.
func (p *testPool) hotSet(n int) []int {
	hot := p.take(n)
	for range 4 {
		p.getAll(hot, 1)
	}
	return hot
}

// held is the share of the pages that are in the pool.
func (p *testPool) held(pages []int) float64 {
	n := 0
	for _, page := range pages {
		if _, ok := p.frameOf[page]; ok {
			n++
		}
	}
	return float64(n) / float64(len(pages))
}

// skewed yields n references to so many pages, with a Zipf distribution.
func skewed(pages, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		zipf := rand.NewZipf(seeded(), 1.01, 8, uint64(pages-1))
		for range n {
			if !yield(int(zipf.Uint64())) {
				return
			}
		}
	}
}
