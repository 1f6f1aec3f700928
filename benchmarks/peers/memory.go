package main

import (
	"cmp"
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

// large races hits in a very large table.
func large(b *bench) error {
	s := script[mapping.Tag](b, "hit", b.large, 1)
	g, err := b.grid("hit", []int{b.large}, func(int) ([]measure.Contestant, error) {
		singles, err := field(s, nil)
		return append(singles, batched(s), floor(b, b.large, false)), err
	})
	if err == nil {
		g.leads()
	}
	return err
}

// growth fills each table from empty, and deletes all but a hundredth of its entries.
// It takes ten seconds a table, so it has only three peers: two that grow a part at a
// time, and the fastest concurrent one.
func growth(b *bench) error {
	b.printf("\n%-48s%10s%10s%10s%10s%10s%10s\n", fmt.Sprintf("to %d entries and back to %d, once", b.large, b.large/100),
		"insert ns", "pause ms", "B/entry", "GC ms", "delete ms", "B/entry")
	ops := matrix.Keys[mapping.Tag](b.large, b.timing.Seed)
	for _, t := range tables[mapping.Tag]() {
		if !slices.Contains([]string{unsharedName, sharedName, builtinName, cockroachName, xsyncName}, t.name) {
			continue
		}
		if err := growAndShrink(b, t, ops); err != nil {
			return err
		}
	}
	for i := range ops {
		ops[i].Key = inFiles(16)(i)
	}
	return growAndShrink(b, table[mapping.Tag]{name: directName + ", 16 dense files", make: directTable[mapping.Tag]}, ops)
}

// growAndShrink prints a table's mean insert and its longest, its bytes and the time of a
// garbage collection when it is full, and then its longest delete and the bytes left.
func growAndShrink(b *bench, t table[mapping.Tag], ops pageOps) error {
	before, kept := matrix.LiveHeap(), max(1, len(ops)/100)
	weigh := func(entries int) float64 { return float64(matrix.LiveHeap()-before) / float64(entries) }
	play := t.make(0).play
	total, longestInsert, insertErr := timeEach(play, matrix.Insert, ops)
	full, collection := weigh(len(ops)), collectionTime()
	_, longestDelete, deleteErr := timeEach(play, matrix.Delete, ops[kept:])
	b.line(t.name, "%.1f", float64(total)/float64(len(ops)), milliseconds(longestInsert), full,
		milliseconds(collection), milliseconds(longestDelete), weigh(kept))
	runtime.KeepAlive(play)
	runtime.KeepAlive(ops)
	if err := cmp.Or(insertErr, deleteErr, b.ctx.Err()); err != nil {
		return fmt.Errorf("%s: %w", t.name, err)
	}
	return nil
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

// timeEach gives the operations a verb and plays them. It returns the time of all, and of
// the slowest 32 in a row: to read the clock for each would take as long as some do.
func timeEach(play loop[mapping.Tag], verb matrix.Verb, ops pageOps) (total, longest time.Duration, _ error) {
	var wrong mapping.Slot
	for few := range slices.Chunk(ops, 32) {
		for i := range few {
			few[i].Verb = verb
		}
		start := time.Now()
		wrong |= play(few)
		took := time.Since(start)
		total, longest = total+took, max(longest, took)
	}
	return total, longest, check(wrong)
}
