package trace

import (
	"container/heap"
	"math"
	"math/bits"
)

const (
	// mostPages keeps every tick of an lruStack within 32 bits.
	mostPages = 1 << 30
	wordBits  = 64
	// spareWords makes renumbering rare while there are few pages.
	spareWords = 64
)

// An lruStack finds each reference's depth in the LRU order: how many other
// pages were used since its page last was. A pool of n frames holds exactly the
// top n pages, so the depths give the misses of every pool at once.
//
// Each reference takes the next tick of a clock. A bitmap has the live ticks: the
// latest of each page. A depth is then a count of later live ticks, which a Fenwick
// tree over the bitmap's words gives in logarithmic time. When the clock runs out,
// the live ticks are renumbered from zero, so memory follows the pages.
//
// The tick of a page that is dropped stays live as a hole: an empty frame in every
// pool that reaches so deep. The next page to come from below fills the topmost hole,
// and leaves one where it was.
//
// The zero value is an empty stack.
type lruStack struct {
	latest []uint32 // each page's live tick, or dropped
	holes  tickHeap
	live   []uint64 // a bit for each tick
	tree   []uint32 // Fenwick tree, from index 1, of the live ticks in each word
	height uint32   // the number of live ticks
	now    uint32   // the next tick
}

const (
	absent  = -1 // the depth of a page that is not in the stack
	dropped = math.MaxUint32
)

// touch moves a page to the top, and returns the depth at which it was. Pages
// are numbered in order of first use.
func (s *lruStack) touch(page uint32) (depth int) {
	if s.now/wordBits == uint32(len(s.live)) {
		s.renumber()
	}
	if int(page) == len(s.latest) {
		s.latest = append(s.latest, dropped)
	}
	depth = absent
	tick := s.latest[page]
	if tick != dropped {
		depth = int(s.height - 1 - s.liveBefore(tick))
	}
	switch {
	case len(s.holes) > 0 && (tick == dropped || s.holes[0] > tick):
		s.flip(s.holes[0])
		heap.Pop(&s.holes)
		s.drop(page)
	case tick != dropped:
		s.flip(tick)
	default:
		s.height++
	}
	s.latest[page] = s.now
	s.flip(s.now)
	s.now++
	return depth
}

func (s *lruStack) drop(page uint32) {
	if tick := s.latest[page]; tick != dropped {
		heap.Push(&s.holes, tick)
		s.latest[page] = dropped
	}
}

func (s *lruStack) liveBefore(tick uint32) uint32 {
	word := tick / wordBits
	n := uint32(bits.OnesCount64(s.live[word] & (1<<(tick%wordBits) - 1)))
	for i := word; i > 0; i &= i - 1 {
		n += s.tree[i]
	}
	return n
}

// flip makes a tick live, or a live one dead.
func (s *lruStack) flip(tick uint32) {
	word, bit := tick/wordBits, tick%wordBits
	s.live[word] ^= 1 << bit
	change := 2*uint32(s.live[word]>>bit&1) - 1 // 1, or -1 modulo 2^32
	for i := int(word) + 1; i < len(s.tree); i += i & -i {
		s.tree[i] += change
	}
}

// renumber closes the gaps between live ticks and leaves at least as many ticks
// free as there are pages, which spreads its cost over that many references.
func (s *lruStack) renumber() {
	for _, ticks := range [][]uint32{s.latest, s.holes} {
		for i, tick := range ticks {
			if tick != dropped {
				ticks[i] = s.liveBefore(tick)
			}
		}
	}
	s.now = s.height
	words := 2*(len(s.latest)/wordBits) + spareWords
	if words > len(s.live) {
		s.live, s.tree = make([]uint64, words), make([]uint32, words+1)
	}
	clear(s.live)
	clear(s.tree)
	for tick := range s.now {
		s.live[tick/wordBits] |= 1 << (tick % wordBits)
	}
	for i := 1; i < len(s.tree); i++ {
		s.tree[i] += uint32(bits.OnesCount64(s.live[i-1]))
		if parent := i + i&-i; parent < len(s.tree) {
			s.tree[parent] += s.tree[i]
		}
	}
}

// A tickHeap is a [heap.Interface] with the latest tick on top.
type tickHeap []uint32

func (h *tickHeap) Len() int           { return len(*h) }
func (h *tickHeap) Less(i, j int) bool { return (*h)[i] > (*h)[j] }
func (h *tickHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *tickHeap) Push(tick any)      { *h = append(*h, tick.(uint32)) }

// Pop returns nothing, since the top is read beforehand.
func (h *tickHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
