package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// memory weighs each table on the heap: when filled, and after its oldest key
// has been replaced by a new one many times.
func memory(b *bench) error {
	keys := matrix.Keys[mapping.Tag](slices.Max(b.sizes)+b.large, b.timing.Seed)
	b.heading(fmt.Sprintf("bytes an entry, then after %d replacements", b.large), b.sizes)
	for _, t := range tables[mapping.Tag]() {
		var fresh, worn []float64
		for _, entries := range b.sizes {
			if err := b.ctx.Err(); err != nil {
				return err
			}
			before := matrix.LiveHeap()
			weigh := func() float64 { return float64(matrix.LiveHeap()-before) / float64(entries) }
			play := t.make(entries).play
			wrong := play(keys[:entries])
			fresh = append(fresh, weigh())
			var swap [2]matrix.Op[mapping.Tag]
			for i := range b.large {
				swap[0], swap[1] = keys[i], keys[entries+i]
				swap[0].Verb = matrix.Delete
				wrong |= play(swap[:])
			}
			worn = append(worn, weigh())
			runtime.KeepAlive(play)
			if err := check(wrong); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
		}
		b.line(t.name, "%.1f", fresh...)
		b.line("  after", "%.1f", worn...)
	}
	runtime.KeepAlive(keys)
	return nil
}

// large gives the costs that show only in a very large table.
func large(b *bench) error {
	s := script[mapping.Tag](b, "hit", b.large, 1)
	b.printf("\n%-48s%10s%10s%10s%10s%10s\n", fmt.Sprintf("%d entries, one run each", b.large),
		"B/entry", "GC ms", "grow ns", "pause ms", "grown B")
	for _, t := range tables[mapping.Tag]() {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		before := matrix.LiveHeap()
		weigh := func() float64 { return float64(matrix.LiveHeap()-before) / float64(b.large) }
		play, err := t.loaded(s)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		presized, collection := weigh(), collectionTime()
		runtime.KeepAlive(play)

		play = t.make(0).play
		total, pause := growth(play, s.Preload)
		b.line(t.name, "%.1f", presized, milliseconds(collection), float64(total)/float64(b.large), milliseconds(pause), weigh())
		runtime.KeepAlive(play)
	}
	g, err := b.grid("hit", []int{b.large}, func(int) ([]measure.Contestant, error) {
		singles, err := field(s, nil)
		return append(singles, batched(s), floor(b, b.large, false)), err
	})
	if err == nil {
		g.leads()
	}
	return err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// collectionTime returns the shortest of three garbage collections.
func collectionTime() time.Duration {
	var times [3]time.Duration
	for i := range times {
		start := time.Now()
		runtime.GC()
		times[i] = time.Since(start)
	}
	return slices.Min(times[:])
}

// growth returns the time of all the inserts, and of the slowest few in a row.
func growth(play loop[mapping.Tag], inserts []matrix.Op[mapping.Tag]) (total, pause time.Duration) {
	for few := range slices.Chunk(inserts, 32) {
		start := time.Now()
		play(few)
		took := time.Since(start)
		total, pause = total+took, max(pause, took)
	}
	return total, pause
}
