package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

func hits[K matrix.Key](b *bench) error   { return race(b, "hit", "hit", 1, batched[K]) }
func misses[K matrix.Key](b *bench) error { return race[K](b, "miss", "miss", 1) }
func churn[K matrix.Key](b *bench) error  { return race[K](b, "a delete or an insert", "churn", 1) }

func integers(b *bench) error { return b.each(hits[uint64], misses[uint64], churn[uint64]) }

func concurrent(b *bench) error {
	for _, w := range [][2]string{{"hits", "hit"}, {"90/10", "mixed"}, {"four hot keys", "hot"}} {
		if err := race[mapping.Tag](b, "two goroutines, "+w[0], w[1], 2); err != nil {
			return err
		}
	}
	return nil
}

// race runs a workload on every table that can take it, and on any more, at every size.
func race[K matrix.Key](b *bench, title, workload string, goroutines int, more ...func(*matrix.Script[K]) measure.Contestant) error {
	g, err := b.grid(fmt.Sprintf("%s, %T", title, *new(K)), b.sizes, func(entries int) ([]measure.Contestant, error) {
		s := script[K](b, workload, entries, goroutines)
		contestants, err := field(s, nil)
		if err != nil {
			return nil, err
		}
		for _, contestant := range more {
			contestants = append(contestants, contestant(s))
		}
		return withBoost(b, s, contestants)
	})
	if err == nil {
		g.leads()
	}
	return err
}

// field returns a contestant for each table that can play the script. wrap, if
// set, changes how they play.
func field[K comparable](s *matrix.Script[K], wrap func(loop[K]) loop[K]) (field []measure.Contestant, err error) {
	for _, t := range tables[K]() {
		if len(s.Parts) > 1 && !t.concurrent {
			continue
		}
		play, err := t.loaded(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
		if wrap != nil {
			play = wrap(play)
		}
		field = append(field, looping(t.name, s, play))
	}
	return field, nil
}

func batched[K comparable](s *matrix.Script[K]) measure.Contestant {
	m := must(bufmap.NewShared(bufmap.Config[K]{Capacity: s.Entries}))
	playShared[K]{m}.play(s.Preload)
	return batching("bufmap LookupBatch", s, m.LookupBatch)
}

// batching returns a contestant that looks up a script's keys 64 at a time.
func batching[K comparable](name string, s *matrix.Script[K], lookup func([]K, []mapping.Slot)) measure.Contestant {
	keys, want := make([]K, len(s.Parts[0])), make([]mapping.Slot, len(s.Parts[0]))
	for i, op := range s.Parts[0] {
		keys[i], want[i] = op.Key, op.Slot
	}
	var (
		cursor matrix.Cursor
		slots  [64]mapping.Slot
	)
	return measure.Contestant{Name: name, WarmUp: s.WarmUp(), Run: func(n int) (int, error) {
		return n, cursor.Advance(len(keys), n, func(from, to int) error {
			var wrong mapping.Slot
			for ; from < to; from += len(slots) {
				batch := keys[from:min(to, from+len(slots))]
				lookup(batch, slots[:])
				for i, slot := range want[from:][:len(batch)] {
					wrong |= slots[i] ^ slot
				}
			}
			return check(wrong)
		})
	}}
}

// latency makes each lookup wait for the result of the one before, as a descent
// through a B-tree does, so that no two cache misses overlap.
func latency(b *bench) error {
	dependent := func(play loop[mapping.Tag]) loop[mapping.Tag] {
		return func(ops []matrix.Op[mapping.Tag]) (wrong mapping.Slot) {
			for i := uint64(0); i < uint64(len(ops)); i += 1 + uint64(wrong) {
				wrong |= play(ops[i : i+1])
			}
			return wrong
		}
	}
	g, err := b.grid("dependent hit", b.sizes, func(entries int) ([]measure.Contestant, error) {
		contestants, err := field(script[mapping.Tag](b, "hit", entries, 1), dependent)
		return append(contestants, floor(b, entries, true)), err
	})
	if err == nil {
		g.leads()
	}
	return err
}

const floorName = "floor: one random read"

// floor reads at random from as much memory as our table has, on the same kind
// of pages. No table can do better.
func floor(b *bench, entries int, dependent bool) measure.Contestant {
	stats, _ := must(bufmap.New(bufmap.Config[mapping.Tag]{Capacity: entries})).Stats()
	// Each word holds the index of another, and together they form one cycle.
	next := hugepage.Make[uint64](int(max(stats.Bytes, 24*int64(entries)) / 8))
	random := rand.New(rand.NewPCG(b.timing.Seed, 0))
	for i := 1; i < len(next); i++ {
		j := random.IntN(i)
		next[i], next[j] = next[j], uint64(i)
	}
	var at, sum uint64
	return measure.Contestant{Name: floorName, WarmUp: 2 * entries, Run: func(n int) (int, error) {
		i, s, size := at, sum, uint64(len(next))
		if dependent {
			for range n {
				i = next[i]
			}
		} else {
			for range n {
				i += 0x9e3779b97f4a7c15
				s += next[(i>>32^i&0xffffffff)*size>>32]
			}
		}
		at, sum = i, s
		return n, nil
	}}
}
