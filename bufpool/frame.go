package bufpool

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A frame is the header of one page's memory. It is one cache line whatever the
// key type, so that pinning, checking the key and locking cost one cache miss.
type frame struct {
	// word is the state. Only transition.go changes it.
	word atomic.Uint64
	// key is written only under a claim, and read as rule 1 says.
	key key.Words
	// lock guards the page's bytes while the frame is valid.
	lock lwlock.Unpadded
	slot mapping.Slot
	// generation counts the pages that were prefetched into the frame.
	generation atomic.Uint32
}

func (f *frame) state() state { return state(f.word.Load()) }

func (p *Pool[K]) frame(slot mapping.Slot) *frame { return &p.arena.Headers[slot] }

// frames returns every frame that the pool has ever had.
func (p *Pool[K]) frames() []frame { return p.arena.Headers[:p.size.highWater.Load()] }

// bytes returns the memory of f's page.
func (p *Pool[K]) bytes(f *frame) []byte { return p.arena.Page(f.slot) }

// words returns k as a frame stores it.
func (p *Pool[K]) words(k K) key.Words { return p.layout.Clear(key.Load(k)) }

// A state is a frame's pins, flags and hits, in one word (rule 1).
type state uint64

// The counts. Hits are counted at the top of the word until one finds the count high,
// and moves it to the pool's total. That spares a hit a second atomic write.
const (
	onePin   state = 1
	pinsHigh state = 1 << 27 // too many pins, or fewer than none
	pinBits  state = 1<<28 - 1

	hitShift       = 50
	oneHit   state = 1 << hitShift
	hitsHigh state = 1 << 63
	hitBits        = ^(oneHit - 1)
)

// The flags.
const (
	// What the frame holds.
	mapped      state = 1 << (28 + iota) // the mapper leads from the frame's key to it
	valid                                // the bytes are the page's, and may be served, whether or not it is dirty
	dirty                                // there are changes that no write has copied
	writeFailed                          // the page's last write failed
	prefetched                           // the page was prefetched, and not fetched since
	dropped                              // the frame is on its way to empty; any page is never served or written again

	// What the pool is doing with it.
	claimed // one goroutine has the sole right to the key and the mapping
	queued  // a prefetch is to read the page, unless a fetch comes first
	reading // a read is filling the frame
	writing // a copy of the page is on its way to the store

	// What others must know.
	readerBias  // a View needs no pin or lock, and may have a hazard pointer here
	draining    // fetches are to wait, so that a page in constant use can leave
	onColdList  // the freelist has the frame among the cold ones
	onEmptyList // or among the empty ones
	onDirtyList // the dirty list has the frame
	hasWaiters  // somebody waits for the state to change
	poolClosed  // Close has counted the pins
	sampled     // the page is in the miss curve's sample
	watched     // the miss curve is to hear of the next hit

	// busy is work that the pool will finish whatever its callers do.
	busy = claimed | queued | reading | writing
	// unusual is what sends a hit on a valid frame down the slow path.
	unusual = prefetched | draining | poolClosed | watched
)

// has reports whether at least one of the bits is set.
func (s state) has(bits state) bool { return s&bits != 0 }

func (s state) pins() int   { return int(s & pinBits) }
func (s state) hits() int64 { return int64(s >> hitShift) }

// fastHit reports whether a pin that left the state as s has only the key to check.
func (s state) fastHit() bool { return s&(valid|unusual|pinsHigh|hitsHigh) == valid }

// fastView is fastHit for a View that has set a hazard pointer. The lock is read
// first (rule 11).
func (f *frame) fastView() bool { return f.viewableUnless(unusual) }

func (f *frame) viewableUnless(flags state) bool {
	locked := f.lock.HasWriter()
	pause(afterLockSeen)
	return f.state()&(valid|readerBias|flags) == valid|readerBias && !locked
}

// fastUnpin reports whether an unpin that left the state as s is finished.
func (s state) fastUnpin() bool { return s&(valid|hasWaiters|pinsHigh) == valid }

// isEmpty reports whether the frame has no page, and is neither losing nor getting one.
func (s state) isEmpty() bool { return !s.has(mapped | claimed | dropped) }

// idle reports whether nobody uses the frame, unless by a hazard pointer.
func (s state) idle() bool { return !s.has(pinBits | busy | dropped) }

// status is what the policy needs to know of the frame.
func (s state) status() policy.Status {
	switch {
	case !s.idle() || s.has(draining):
		return policy.InUse
	case !s.has(dirty):
		return policy.Clean
	case s.has(writeFailed):
		return policy.WriteFailed
	}
	return policy.Dirty
}

// needsWrite reports whether the frame has changes that the store should get.
func (s state) needsWrite() bool { return s&(dirty|valid) == dirty|valid }

// isUnwritten reports whether the frame has changes that the store may lack.
func (s state) isUnwritten() bool { return s.has(valid) && s.has(dirty|writing) }

// isCached reports whether the frame holds a page. Close gives up those that nobody needs.
func (s state) isCached() bool {
	return s.has(valid) && (!s.has(poolClosed) || s.has(pinBits|dirty|writing))
}

// These are conditions to wait out.

func (s state) isClaimed() bool      { return s.has(claimed) }
func (s state) isWriting() bool      { return s.has(writing) }
func (s state) isDraining() bool     { return s.has(draining) }
func (s state) isBeingDropped() bool { return s&(dropped|mapped) == dropped|mapped }

// isOnlyWriting reports whether a write is all that keeps the frame from being idle.
func (s state) isOnlyWriting() bool { return s.isWriting() && (s &^ writing).idle() }
