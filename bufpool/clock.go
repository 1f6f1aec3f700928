package bufpool

import "iter"

// fold changes f's state from old to next, which has no hits, and adds old's to
// the pool's total. It reports false if the state was no longer old.
func (p *Pool[K]) fold(f *frame, old, next state) bool {
	if !f.swap(old, next) {
		return false
	}
	if hits := old.hits(); hits != 0 {
		p.counts.hits.Add(hits)
	}
	return true
}

// age lowers the usage count of f, whose state was s. If the frame was used
// meanwhile it is spared.
func (p *Pool[K]) age(f *frame, s state, by int) {
	p.fold(f, s, s.withUsage(max(0, s.usage()-by)))
}

// frameAt returns the frame under a position of the clock hand.
func (p *Pool[K]) frameAt(hand uint64) *frame { return &p.frames[hand%uint64(len(p.frames))] }

// sweep moves the clock hand and yields each idle frame that it passes, with its
// usage count before the hand lowered it. It ends after a whole lap of frames
// that are not idle, or after the given number of laps.
func (p *Pool[K]) sweep(laps int, passed *uint64) iter.Seq2[*frame, int] {
	return func(yield func(*frame, int) bool) {
		inUse := 0
		for range uint64(laps) * uint64(len(p.frames)) {
			f := p.frameAt(p.hand.Add(1) - 1)
			*passed++
			s := f.state()
			if !s.idle() {
				if inUse++; inUse == len(p.frames) {
					return
				}
				continue
			}
			inUse = 0
			if s.usage() > 0 {
				p.age(f, s, 1)
			}
			if !yield(f, s.usage()) {
				return
			}
		}
	}
}
