package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
)

// grow replaces t with a larger table, unless another writer has (O6).
func (m *Map[K]) grow(t *table[K]) {
	m.growing.Lock()
	defer m.growing.Unlock()
	if m.current.Load() != t {
		return
	}
	larger := m.successor(t)
	t.retired.Store(true)
	held := uintptr(0)
	defer func() {
		if m.current.Load() == t { // The user's hash has panicked.
			t.reopen(held)
		}
	}()
	for bucket := range t.buckets() {
		b := t.headerAt(bucket)
		for try := 0; !b.tryLock(b.loadState()); try++ {
			backOff(try)
		}
		held++
		m.copyBucket(larger, t, bucket)
		pause[K](midGrowth)
	}
	m.current.Store(larger)
}

// reopen undoes a growth that holds the locks of t's first buckets. Copying
// changed nothing else in t.
func (t *table[K]) reopen(held uintptr) {
	for bucket := range held {
		t.headerAt(bucket).unlock()
	}
	t.retired.Store(false)
}

// successor returns the empty table that follows t. It has more ways than t, so
// it has room for whatever writers add to t before they are locked out.
func (r *reader[K]) successor(t *table[K]) *table[K] {
	return newTable[K](int(float64(t.buckets()) * maxLoad))
}

// copyBucket adds the entries of a bucket that cannot change to a table that is
// not yet published. Homes keep their order from one table to the next, so a
// whole copy runs through both from front to back.
func (r *reader[K]) copyBucket(to, from *table[K], bucket uintptr) {
	for s := from.headerAt(bucket).used(); s != 0; s = s.rest() {
		w, slot := from.entryAt(bucket, s.first(), from.width()).load(from.width())
		to.add(w, r.rehash(w), slot)
	}
}

// rehash returns the hash of a stored key.
func (r *reader[K]) rehash(w key.Words) hash[K] {
	if r.hasher.Func == nil {
		return hash[K](r.hasher.Sum(w))
	}
	_, h := r.split(key.From[K](w))
	return h
}
