package replay

import (
	"math/bits"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/mapping"
)

// optimal is Belady's rule, with every miss admitted: it evicts the page whose next
// read is furthest away. It takes no banks.
type optimal struct {
	*pool
	next []uint32
	// due has a number for each page in the pool: the index of its next read, or if
	// it has none, the trace's length plus the page.
	due   maxSet
	empty vacancies
}

// never stands for no next read, since no read follows another at index 0.
const never = 0

// nextReads returns for each event the index of its page's next, if that is a read.
// A page that will first be created, prefetched or dropped is not worth keeping.
func nextReads(t *trace.Trace) []uint32 {
	next, upcoming := make([]uint32, len(t.Refs)), make([]uint32, len(t.Tags))
	for at, page := range slices.Backward(t.Refs) {
		if next[at], upcoming[page] = upcoming[page], never; t.Kind(at).CanMiss() {
			upcoming[page] = uint32(at)
		}
	}
	return next
}

func newOptimal(p *pool) replacer {
	return &optimal{p, p.trace.nextReads(), newMaxSet(len(p.trace.Refs) + len(p.lastIn)), vacancies{frames: len(p.pageIn)}}
}

// unwanted is the number in due of the event's page while it has no next read.
func (o *optimal) unwanted(at int) int { return len(o.next) + int(o.trace.Refs[at]) }

func (o *optimal) schedule(at int) {
	if o.next[at] == never {
		o.due.add(o.unwanted(at))
	} else {
		o.due.add(int(o.next[at]))
	}
}

func (o *optimal) hit(at int, _ mapping.Slot) {
	if o.trace.Kind(at).CanMiss() {
		o.due.remove(at)
	} else {
		o.due.remove(o.unwanted(at))
	}
	o.schedule(at)
}

func (o *optimal) miss(at int, _ []mapping.Slot) mapping.Slot {
	frame, ok := o.empty.take()
	if !ok {
		last := o.due.max()
		if o.due.remove(last); last < len(o.next) {
			frame = o.lastIn[o.trace.Refs[last]]
		} else {
			frame = o.lastIn[last-len(o.next)]
		}
	}
	o.schedule(at)
	return frame
}

func (o *optimal) drop(at int, frame mapping.Slot) {
	o.due.remove(o.unwanted(at))
	o.empty.put(frame)
}

const wordBits = 64

// A maxSet is a set of numbers that finds its greatest in a few steps. Its first
// level has a bit for each number, and each further level a bit for each word of
// the one before that is not zero. The last is one word.
type maxSet [][]uint64

func newMaxSet(limit int) (s maxSet) {
	for len(s) == 0 || limit > 1 {
		limit = (limit + wordBits - 1) / wordBits
		s = append(s, make([]uint64, limit))
	}
	return s
}

func (s maxSet) add(n int) {
	for _, level := range s {
		level[n/wordBits] |= 1 << (n % wordBits)
		n /= wordBits
	}
}

func (s maxSet) remove(n int) {
	for _, level := range s {
		if level[n/wordBits] &^= 1 << (n % wordBits); level[n/wordBits] != 0 {
			return
		}
		n /= wordBits
	}
}

// max needs a set that is not empty.
func (s maxSet) max() (n int) {
	for _, level := range slices.Backward(s) {
		n = n*wordBits + bits.Len64(level[n]) - 1
	}
	return n
}
