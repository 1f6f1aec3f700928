package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/bufmap/bufmap/mapping"
)

// A run is consecutive blocks of a file. A few lines of runs can stand for
// billions of pages, so runs wait in a queue, where they are held to the limits
// by arithmetic before any time or memory goes into expanding them.
type run struct {
	file         mapping.RelFile
	start, count uint64
	line         int64
	client       uint32
	kind         Kind
}

func (r run) last() uint64 { return r.start + (r.count - 1) }

// mostQueued bounds the memory of the queue.
const mostQueued = 1 << 12

// addRun queues a run. A parser that calls it must not also call add, which
// would overtake the queue.
func (t *tally) addRun(kind Kind, file mapping.RelFile, start, count uint64) error {
	if count == 0 {
		t.in.warn("skipped a request of size 0")
		return nil
	}
	if count-1 > math.MaxUint64-start {
		return fmt.Errorf("%d blocks from block %d run past the largest block number, %d", count, start, uint64(math.MaxUint64))
	}
	before := t.references + t.queuedReferences
	if t.limits.First > 0 {
		count = min(count, uint64(t.limits.First-before))
	}
	switch {
	case count > uint64(t.limits.MaxPages):
		return fmt.Errorf("a run of %d pages: %w", count, t.tooManyPages())
	case count > uint64(t.limits.MaxReferences-before):
		return fmt.Errorf("a run of %d pages: %w", count, t.tooManyReferences())
	}
	t.queue = append(t.queue, run{file, start, count, t.in.number, t.client, kind})
	t.queuedReferences += int64(count)
	if len(t.queue) == mostQueued || before+int64(count) == t.limits.First {
		return t.expandRuns()
	}
	return nil
}

// expandRuns empties the queue. On an error it puts the input back at the line
// of the run at fault.
func (t *tally) expandRuns() error {
	limit := uint64(t.limits.MaxPages)
	if t.queuedReferences > t.limits.MaxPages && distinctPages(t.queue) > limit {
		first := sort.Search(len(t.queue), func(i int) bool { return distinctPages(t.queue[:i+1]) > limit })
		t.in.number = t.queue[first].line
		return t.tooManyPages()
	}
	for _, r := range t.queue {
		t.client = r.client
		for i := range r.count {
			if err := t.addAs(r.kind, wideTag(r.file, r.start+i)); err != nil {
				t.in.number = r.line
				return err
			}
		}
	}
	t.queue, t.queuedReferences = t.queue[:0], 0
	return nil
}

// distinctPages measures the union of some runs.
func distinctPages(runs []run) (pages uint64) {
	files := map[mapping.RelFile][]run{}
	for _, r := range runs {
		files[r.file] = append(files[r.file], r)
	}
	for _, runs := range files {
		slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.start, b.start) })
		pages += runs[0].count
		counted := runs[0].last()
		for _, r := range runs[1:] {
			if r.last() > counted {
				pages += min(r.count, r.last()-counted)
				counted = r.last()
			}
		}
	}
	return pages
}
