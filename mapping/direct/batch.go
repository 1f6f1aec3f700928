package direct

import (
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// batchSize is the number of lookups in flight together.
const batchSize = 64

// cachedWords is the size below which an array has too few cache misses to pay for
// a second pass over a batch.
const cachedWords = 1 << 21

// LookupBatch sets slots[i] to the slot of keys[i], or to NoSlot for a miss. It
// panics if slots is shorter than keys.
func (m *Map[K]) LookupBatch(keys []K, slots []mapping.Slot) {
	if len(slots) < len(keys) {
		panic("direct: LookupBatch was given fewer slots than keys")
	}
	t := m.current.Load()
	if t.words == nil {
		t.overflow.LookupBatch(keys, slots)
		return
	}
	for len(keys) > 0 {
		n := min(len(keys), batchSize)
		// Builds that check invariants take the long way at any size, to test it.
		if len(t.words) >= cachedWords || invariants.Enabled {
			t.touch(keys[:n])
		}
		m.lookupEach(t, keys[:n], slots[:n])
		keys, slots = keys[n:], slots[n:]
	}
}

// touch starts to fetch the keys' likely homes. It believes the first cell of each
// file, and the last loop is nothing but loads, so the CPU has dozens in flight. The
// compiler keeps an atomic load although its value goes unused.
func (t *table[K]) touch(keys []K) {
	var homes [batchSize]uintptr
	for i, k := range keys {
		if n, scalar := key.Scalar(k); scalar && n < t.small {
			homes[i], _ = t.ofSmall(n)
		} else {
			file, page := t.files.split.Cut(key.Load(k))
			homes[i], _ = t.ofPage(t.files.cell(t.files.first(file))&numberMask, page)
		}
	}
	for _, home := range homes[:len(keys)] {
		t.load(home)
	}
}

// lookupEach spares a small integer that is at home the call of Lookup.
func (m *Map[K]) lookupEach(t *table[K], keys []K, slots []mapping.Slot) {
	for i, k := range keys {
		if n, scalar := key.Scalar(k); scalar && n < t.small {
			home, tag := t.ofSmall(n)
			if w := t.load(home); w.holds(tag, atHome) {
				slots[i] = w.slot()
				continue
			}
		}
		slots[i], _ = m.Lookup(k)
	}
}
