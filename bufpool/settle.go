package bufpool

import "github.com/bufmap/bufmap/internal/key"

// unpin drops one pin of f.
func (p *Pool[K]) unpin(f *frame) { p.unpinned(f, f.unpin()) }

// unpinned follows an unpin that left the state as s.
func (p *Pool[K]) unpinned(f *frame, s state) {
	switch s & pinBits {
	case 0:
		p.settle(f, s)
	case pinBits:
		f.add(onePin)
		panic("bufpool: a page was released more often than it was pinned; a Page must not be copied")
	}
}

// endIO clears the flag of a read or a write and sets the flags of its outcome,
// unless the page was dropped meanwhile (rule 8). It returns the new state.
func (p *Pool[K]) endIO(f *frame, io, outcome state) state {
	s := f.update(func(s state) state {
		if s.any(dead) {
			return s &^ io
		}
		return s&^(io|stuck) | outcome
	})
	p.settle(f, s)
	return s
}

// finish lowers a flag that stood for some work on f.
func (p *Pool[K]) finish(f *frame, flag state) { p.settle(f, f.lower(flag)&^flag) }

// abandon frees a frame that was claimed for a page and is not to have it.
func (p *Pool[K]) abandon(f *frame) {
	p.settle(f, f.update(func(s state) state { return s&^claimed | dead }))
}

// settle follows every change that ends some work on f or takes its last pin,
// and that left the state as s. It clears away a page that is of no more use,
// and wakes the frame's watchers.
//
// Because whoever comes last does this, a drop or a fetch that is cancelled can
// simply leave.
func (p *Pool[K]) settle(f *frame, s state) {
	wake := s.any(watched)
	for ; s.needsUnmapping() || s.needsFreeing(); s = f.state() {
		if s.needsFreeing() {
			if f.swap(s, s&^(dead|dirty|stuck)) {
				p.list(f, atFront)
				wake = s.any(watched) || wake
			}
		} else if f.swap(s, s|claimed|dead) {
			// This claim leaves the key and the bytes alone, so it need not
			// wait for pins.
			p.prefetches.uncount(f)
			p.policy.Forget(f.slot)
			p.mapper.Delete(key.From[K](f.key))
			wake = f.lower(claimed|mapped).any(watched) || wake
		}
	}
	if wake {
		p.wake(f)
	}
}
