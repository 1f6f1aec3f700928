package wal

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// requireChain checks that the spans tile the log from the tail on.
func requireChain(t *testing.T, from Tail, spans []span) {
	t.Helper()
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	last := span{start: from.Last, end: from.End}
	for _, s := range spans {
		if s.prev != last.start || s.start != last.end {
			t.Fatalf("%+v follows %+v", s, last)
		}
		last = s
	}
}

func TestReservationsTileTheLog(t *testing.T) {
	const appenders, each = 64, 200
	eachReservation(t, func(t *testing.T, kind Reservation) {
		// The second tail is about to pass the bits that a link keeps.
		for _, from := range []Tail{{End: First}, {Last: keyRange - 5000, End: keyRange - 4000}} {
			r := newReserver(Config{Reservation: kind, Links: minLinks}, from)
			spans := make([]span, appenders*each)
			var running sync.WaitGroup
			for g := range appenders {
				running.Go(func() {
					for i := range each {
						size := uint32(HeaderSize + (g*i)%100)
						s, _ := r.reserve(size)
						assert.EqualValues(t, size, s.end-s.start)
						spans[g*each+i] = s
					}
				})
			}
			running.Wait()
			requireChain(t, from, spans)
			assert.Equal(t, spans[len(spans)-1].end, r.reserved())
		}
	})
}

func TestCandidatesAreInTheTableAndInTwoLines(t *testing.T) {
	for _, ways := range []uint32{4, 8} {
		for slots := minLinks; slots <= maxLinks; slots *= 2 {
			table, most := newLinkTable(slots, ways), 0
			for key := range Position(100) {
				distinct, lines := map[uint32]bool{}, map[uint32]bool{}
				for way := range ways {
					slot := table.candidate(key, way)
					require.Less(t, int(slot), slots)
					distinct[slot], lines[slot/8] = true, true
				}
				require.GreaterOrEqual(t, len(distinct), 2, "the proof against deadlock needs two")
				require.LessOrEqual(t, len(lines), 2)
				most = max(most, len(distinct))
			}
			assert.Equal(t, min(slots, int(ways)), most)
		}
	}
}

func filed(table *linkTable, key Position, size uint32) bool {
	_, ok := table.put(key, size)
	return ok
}

func TestLinksHoldTheExtremes(t *testing.T) {
	table := newLinkTable(minLinks, 4)
	for _, key := range []Position{First, keyRange - 1, keyRange, 1 << 62} {
		_, _, ok := table.take(key)
		require.False(t, ok, "an empty slot is not a link")
		require.True(t, filed(&table, key, maxRecord))
		size, _, ok := table.take(key)
		require.True(t, ok)
		require.EqualValues(t, maxRecord, size)
	}
}

const testSize = 100

// add does only the first half of a reservation, and returns the second.
func add(r *linkReserver) (handOver func() span) {
	start, end := r.advance(testSize)
	return func() span {
		s, _ := r.handOver(start, end)
		return s
	}
}

func awaitLinks(r *linkReserver, n int) {
	for {
		used := 0
		for i := range r.links.slots {
			if r.links.slots[i].Load() != 0 {
				used++
			}
		}
		if used == n {
			return
		}
		runtime.Gosched()
	}
}

// The table is full of links whose takers have no room for their own.
func TestFullTableDrains(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	from := Tail{End: First}
	r := newLinkReserver(newLinkTable(minLinks, 4), from)
	handOvers := []func() span{add(r), add(r), add(r), add(r)}
	spans := make([]span, len(handOvers))
	var running sync.WaitGroup
	run := func(i int) { running.Go(func() { spans[i] = handOvers[i]() }) }

	run(2) // It fills the table with the link for 3, and waits for that of 1.
	awaitLinks(r, minLinks)
	require.False(t, filed(&r.links, 1, 1))
	run(3)
	run(1)
	run(0)
	running.Wait()
	requireChain(t, from, spans)
	awaitLinks(r, 1)
}

func TestStalledAppenderHoldsUpOnlyItsSuccessor(t *testing.T) {
	from := Tail{End: First}
	r := newLinkReserver(newLinkTable(16, 4), from)
	stalled, successor := add(r), add(r)
	waiting := make(chan span)
	go func() { waiting <- successor() }()

	var spans []span
	for range 100 {
		s, _ := r.reserve(testSize)
		spans = append(spans, s)
	}
	requireChain(t, from, append(spans, stalled(), <-waiting))
}

// An appender finds neither room nor its link. When the link comes, it comes in
// the only slot that will ever be free.
func TestAppenderWithoutRoomGoesOnLookingForItsLink(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := &linkReserver{links: newLinkTable(minLinks, 4)}
	require.True(t, filed(&r.links, 1, 1) && filed(&r.links, 2, 1))
	started, done := make(chan struct{}), make(chan span)
	go func() {
		close(started) // With one processor, this goroutine runs on until it yields.
		s, _ := r.handOver(500, 600)
		done <- s
	}()
	<-started
	r.links.slots[0].Store(500<<sizeBits | 30)
	assert.Equal(t, span{prev: 470, start: 500, end: 600}, <-done)
}
