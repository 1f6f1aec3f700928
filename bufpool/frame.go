package bufpool

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
)

// A frame is the header of one page's memory. It is one cache line whatever the
// key type, so that pinning, checking the key and locking cost one cache miss.
type frame struct {
	word atomic.Uint64
	// key is written only under a claim, and read as rule 1 says.
	key key.Words
	// lock guards the page's bytes while the frame is valid.
	lock lwlock.Unpadded
	slot mapping.Slot
}

func (f *frame) state() state { return state(f.word.Load()) }

// add returns the new state.
func (f *frame) add(delta state) state { return state(f.word.Add(uint64(delta))) }

// unpin returns the new state.
func (f *frame) unpin() state { return f.add(^(onePin - 1)) }

// raise sets flags and returns the old state.
func (f *frame) raise(flags state) state { return state(f.word.Or(uint64(flags))) }

// lower clears flags and returns the old state.
func (f *frame) lower(flags state) state { return state(f.word.And(^uint64(flags))) }

func (f *frame) swap(old, next state) bool {
	return f.word.CompareAndSwap(uint64(old), uint64(next))
}

// update replaces the state by change's result, which it returns.
func (f *frame) update(change func(state) state) state {
	for {
		old := f.state()
		if next := change(old); f.swap(old, next) {
			return next
		}
	}
}

// frame returns the frame with the given number.
func (p *Pool[K]) frame(slot mapping.Slot) *frame { return &p.arena.Headers[slot] }

// frames returns every frame that the pool has ever had.
func (p *Pool[K]) frames() []frame { return p.arena.Headers[:p.size.extent.Load()] }

// bytes returns the memory of f's page.
func (p *Pool[K]) bytes(f *frame) []byte { return p.arena.Page(f.slot) }

// words returns k as a frame stores it.
func (p *Pool[K]) words(k K) key.Words { return p.layout.Clear(key.Load(k)) }

// peek takes the pool's own pin on f, so that its key may be read (rules 1 and
// 10), and keeps a write from starting. It fails if f is claimed or holds no page.
func (f *frame) peek() (state, bool) {
	for {
		switch s := f.state(); {
		case !s.holdsPage():
			return s, false
		case s.any(peeking):
			runtime.Gosched() // The other peek lasts a few instructions.
		case f.swap(s, s|peeking):
			return s, true
		}
	}
}

// keyOf returns the key that is mapped to f, if there is one.
func (p *Pool[K]) keyOf(f *frame) (k K, ok bool) {
	for {
		s, ok := f.peek()
		if ok {
			defer p.finish(f, peeking)
			return key.From[K](f.key), true
		}
		if !s.claimInDoubt() {
			return k, false
		}
		_ = p.waitWhile(context.Background(), f, state.claimInDoubt)
	}
}
