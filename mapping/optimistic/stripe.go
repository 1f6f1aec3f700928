package optimistic

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/mapping/internal/ordered"
)

// A stripe is the writers' lock of a run of buckets, and the count of the entries
// in them. They share a word, so that one instruction unlocks and counts.
type stripe[K comparable] struct {
	word uint64
	_    [stripeBytes - 8]byte
}

// stripeBytes gives each stripe a cache line.
const stripeBytes = 64

// A stripe's word.
const (
	locked   = 1
	oneEntry = 2
)

// makeStripes divides the table into at most so many stripes, all locked.
//
// A spill over the end of a stripe locks them all (O5). To keep that cost small, a
// stripe has at least twice as many buckets as the table has stripes.
func (t *table[K]) makeStripes(most int) {
	last := uint(t.buckets - 1)
	t.stripeShift = uintptr(max(bits.Len(last/uint(most)), bits.Len(last)/2+1))
	stripes := make([]stripe[K], last>>t.stripeShift+1)
	for i := range stripes {
		stripes[i].word = locked
	}
	t.stripes = unsafe.Pointer(&stripes[0])
}

func (t *table[K]) allStripes() []stripe[K] {
	return unsafe.Slice((*stripe[K])(t.stripes), (t.buckets-1)>>t.stripeShift+1)
}

// stripeBuckets returns the number of buckets in a stripe. The last may have fewer.
func (t *table[K]) stripeBuckets() uintptr { return min(1<<t.stripeShift, t.buckets) }

func (t *table[K]) stripeOf(bucket uintptr) *stripe[K] {
	return (*stripe[K])(unsafe.Add(t.stripes, bucket>>(t.stripeShift%64)*stripeBytes))
}

// inOneStripe reports whether the path from home to bucket stays in home's stripe.
func (t *table[K]) inOneStripe(home, bucket uintptr) bool {
	return home <= bucket && home>>t.stripeShift == bucket>>t.stripeShift
}

// len adds up the stripes' counts.
func (t *table[K]) len() (n int) {
	stripes := t.allStripes()
	for i := range stripes {
		n += int(stripes[i].count())
	}
	return n
}

func (s *stripe[K]) count() uint64 { return atomic.LoadUint64(&s.word) / oneEntry }

// add changes the count of a locked stripe.
func (s *stripe[K]) add(entries int64) {
	ordered.Store64(&s.word, atomic.LoadUint64(&s.word)+uint64(entries*oneEntry))
}

func (s *stripe[K]) tryLock() bool {
	word := atomic.LoadUint64(&s.word) &^ locked
	return atomic.CompareAndSwapUint64(&s.word, word, word|locked)
}

// unlock also changes the count. It is a locked instruction, as O6 needs.
func (s *stripe[K]) unlock(entries int64) {
	atomic.AddUint64(&s.word, uint64(entries*oneEntry-locked))
}

// spin tries for the lock for about as long as a write holds it. If that fails,
// the holder is probably off the CPU, or has locked every stripe.
func (s *stripe[K]) spin() bool {
	const tries = 256
	for range tries {
		if atomic.LoadUint64(&s.word)&locked == 0 && s.tryLock() {
			return true
		}
	}
	return false
}

func (s *stripe[K]) lock() {
	for !s.spin() {
		runtime.Gosched()
	}
}
