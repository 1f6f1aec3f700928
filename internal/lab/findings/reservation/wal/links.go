package wal

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/lwlock"
)

// A linkReserver reserves by one atomic add. The add tells an appender where
// its record starts, but not where the one before does. Only that record's
// appender knows, and the two have one number in common: the end of the one is
// the start of the other. So each appender
//
//   - puts a link in a table: "the record that ends at my end is this long";
//   - takes out the link that is filed under its own start.
//
// Why it is right. No two records end at the same position, so a link has one
// writer and one taker, and the taker knows its key. A link is a single word, so
// it is seen whole or not at all. It never moves, so the taker cannot miss it;
// and only the taker clears it, so it cannot vanish.
//
// Why a full table cannot deadlock. An appender tries its put and its take in turn, and
// neither waits for the other. Every link in the table, but for that of the
// newest record, has a taker who has done its add, and who will remove the link
// whether or not it has found room for its own. So the table drains to one link
// at most. A link has at least two different slots, so every put succeeds in the
// end, and then so does every take.
//
// Either fixed order would be worse. If the put had to come first, the takers of
// all the links in a full table could be waiting for room. If the take had to,
// appenders would pass one at a time, as under a lock.
//
// The name lock-free is the proposal's, and is not strict. An appender that is
// descheduled between its add and its put holds up its successor; but, unlike
// the holder of a spinlock, nobody else.
type linkReserver struct {
	links linkTable
	_     linePad
	end   atomic.Uint64
	_     linePad
}

func newLinkReserver(links linkTable, t Tail) *linkReserver {
	r := &linkReserver{links: links}
	r.end.Store(uint64(t.End))
	r.links.put(t.End, uint32(t.End-t.Last)) // An empty table has room.
	return r
}

func (r *linkReserver) reserve(size uint32) (s span, waited bool) {
	return r.handOver(r.advance(size))
}

func (r *linkReserver) advance(size uint32) (start, end Position) {
	end = Position(r.end.Add(uint64(size)))
	return end - Position(size), end
}

// handOver does the put and the take for the record that has been given start to end.
func (r *linkReserver) handOver(start, end Position) (s span, waited bool) {
	size := uint32(end - start)
	_, put := r.links.put(end, size) // first, since the successor may be waiting
	prevSize, _, taken := r.links.take(start)
	for backoff := (lwlock.Backoff{}); !taken || !put; waited = true {
		backoff.Wait()
		if !taken {
			prevSize, _, taken = r.links.take(start)
		}
		if !put {
			_, put = r.links.put(end, size)
		}
	}
	return span{prev: start - Position(prevSize), start: start, end: end}, waited
}

func (r *linkReserver) reserved() Position { return Position(r.end.Load()) }

// A link is a record's size under the low bits of its end. No size is zero, so
// zero is an empty slot.
const (
	sizeBits = 25
	sizeMask = 1<<sizeBits - 1
	keyRange = 1 << (64 - sizeBits)
)

// These compile only while every size fits, and the low bits of a position tell
// live links apart. They do because nothing is written past a record that has
// yet to take its link, so the log can run ahead of it by no more than the ring
// and one record for each lock.
const (
	_ uint64 = sizeMask - maxRecord
	_ uint64 = keyRange - (maxRing + (maxLocks+1)*maxRecord)
)

const (
	minLinks = 2
	maxLinks = 1 << 16
)

// A linkTable places links as a cuckoo table does: two hashes of the key pick
// two groups of neighbouring slots, each within a cache line. It never moves a
// link to make room, since a link's taker is already on its way.
type linkTable struct {
	slots []atomic.Uint64
	ways  uint32 // the number of candidate slots
}

func newLinkTable(slots int, ways uint32) linkTable {
	// Go aligns a block of this size, so a small table has its line to itself.
	const slotsInLine = lwlock.CacheLine / 8
	return linkTable{slots: make([]atomic.Uint64, slots, max(slots, slotsInLine)), ways: ways}
}

// candidate returns the number of a key's slot, for a way below t.ways.
func (t *linkTable) candidate(key Position, way uint32) uint32 {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	hash := uint64(key) * golden
	group := uint32(hash >> 48)
	if way >= t.ways/2 {
		group = uint32(hash >> 32)
	}
	// Flipping low bits, unlike adding to them, stays in the cache line.
	return (group ^ way) & uint32(len(t.slots)-1)
}

// put files size under key, unless all the key's slots are in use.
func (t *linkTable) put(key Position, size uint32) (probes uint32, ok bool) {
	link := uint64(key)<<sizeBits | uint64(size)
	for way := range t.ways {
		// A slot is nearly always free, so looking first would only fetch its
		// line twice.
		if t.slots[t.candidate(key, way)].CompareAndSwap(0, link) {
			return way + 1, true
		}
	}
	return t.ways, false
}

// take removes the size filed under key, if it has come.
func (t *linkTable) take(key Position) (size, probes uint32, ok bool) {
	for way := range t.ways {
		slot := &t.slots[t.candidate(key, way)]
		if link := slot.Load(); link != 0 && link&^sizeMask == uint64(key)<<sizeBits {
			slot.Store(0)
			return uint32(link & sizeMask), way + 1, true
		}
	}
	return 0, t.ways, false
}
