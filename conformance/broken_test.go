package conformance

import (
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/mapping"
)

// Each mapper here has one fault. Those that are wrong only under concurrency
// yield the processor at the fatal moment, and have no data race, so that the
// suite must find them by their answers.

type (
	slot     = mapping.Slot
	plainOne = *list[gappy]
	sequence = iter.Seq2[gappy, slot]
)

// Rule 1.

// rewritesKeys compares only what is left of two keys after a rewrite.
type rewritesKeys struct {
	plainOne
	rewrite func(gappy) gappy
}

func (m rewritesKeys) Lookup(k gappy) (slot, bool) {
	i := slices.IndexFunc(m.entries, func(e entry[gappy]) bool { return m.rewrite(e.key) == m.rewrite(k) })
	if i < 0 {
		return mapping.NoSlot, false
	}
	return m.entries[i].slot, true
}

type zeroMeansEmpty struct{ plainOne }

func (m zeroMeansEmpty) Lookup(k gappy) (slot, bool) {
	if k == (gappy{}) {
		return mapping.NoSlot, false
	}
	return m.plainOne.Lookup(k)
}

type comparesPadding struct{ plainOne }

func (m comparesPadding) Lookup(k gappy) (slot, bool) {
	if i := m.index(k); i >= 0 && !slices.Equal(bytesOf(&k), bytesOf(&m.entries[i].key)) {
		return mapping.NoSlot, false
	}
	return m.plainOne.Lookup(k)
}

// Rule 2.

type overwrites struct{ plainOne }

func (m overwrites) Insert(k gappy, s slot) (slot, mapping.Outcome) {
	old, outcome := m.plainOne.Insert(k, s)
	m.entries[m.index(k)].slot = s
	return old, outcome
}

type evicts struct{ plainOne }

func (m evicts) Insert(k gappy, s slot) (slot, mapping.Outcome) {
	if len(m.entries) == 20 && m.index(k) < 0 {
		m.entries = m.entries[1:]
	}
	return m.plainOne.Insert(k, s)
}

type fullBeatsExists struct{ plainOne }

func (m fullBeatsExists) Insert(k gappy, s slot) (slot, mapping.Outcome) {
	if m.full() {
		return mapping.NoSlot, mapping.Full
	}
	return m.plainOne.Insert(k, s)
}

// dropsTopBit also takes NoSlot, which it turns into a valid slot.
type dropsTopBit struct{ plainOne }

func (m dropsTopBit) Insert(k gappy, s slot) (slot, mapping.Outcome) {
	return m.plainOne.Insert(k, s&^(1<<31))
}

type remembersDeleted struct {
	plainOne
	gone map[gappy]bool
}

func (m remembersDeleted) Delete(k gappy) (slot, bool) {
	m.gone[k] = true
	return m.plainOne.Delete(k)
}

func (m remembersDeleted) Lookup(k gappy) (slot, bool) {
	if m.gone[k] {
		return mapping.NoSlot, false
	}
	return m.plainOne.Lookup(k)
}

// Rule 3.

type namesConflicts struct {
	plainOne
	name func(l plainOne, dst []slot, k gappy) []slot
}

func (m namesConflicts) AppendConflicts(dst []slot, k gappy) []slot {
	return m.name(m.plainOne, dst, k)
}

// blamesOtherBank has two banks of four, and names the entries of both.
type blamesOtherBank struct{ plainOne }

func (m blamesOtherBank) refuses(k gappy) bool {
	neighbours := slices.DeleteFunc(slices.Clone(m.entries), func(e entry[gappy]) bool { return e.key.a&1 != k.a&1 })
	return len(neighbours) >= 4 && m.index(k) < 0
}

func (m blamesOtherBank) Insert(k gappy, s slot) (slot, mapping.Outcome) {
	if m.refuses(k) {
		return mapping.NoSlot, mapping.Full
	}
	return m.plainOne.Insert(k, s)
}

func (m blamesOtherBank) AppendConflicts(dst []slot, k gappy) []slot {
	if !m.refuses(k) {
		return dst
	}
	return (&list[gappy]{m.entries, 1}).AppendConflicts(dst, k)
}

// Rule 4.

type iteratesForwards struct{ plainOne }

func (m iteratesForwards) All() sequence {
	return func(yield func(gappy, slot) bool) {
		for i := 0; i < len(m.entries) && yield(m.entries[i].key, m.entries[i].slot); {
			i++
		}
	}
}

type ignoresBreak struct{ plainOne }

func (m ignoresBreak) All() sequence {
	return func(yield func(gappy, slot) bool) {
		for k, s := range m.plainOne.All() {
			yield(k, s)
		}
	}
}

// restoresAfterLoop writes back the array that it began with.
type restoresAfterLoop struct{ plainOne }

func (m restoresAfterLoop) All() sequence {
	return func(yield func(gappy, slot) bool) {
		before := m.entries
		m.plainOne.All()(yield)
		m.entries = before[:min(len(before), len(m.entries))]
	}
}

// Rule 5.

type movesToFront struct{ plainOne }

func (m movesToFront) Lookup(k gappy) (slot, bool) {
	if i := m.index(k); i > 0 {
		m.entries[0], m.entries[i] = m.entries[i], m.entries[0]
	}
	return m.plainOne.Lookup(k)
}

type sharesScratch struct {
	plainOne
	scratch *atomic.Pointer[gappy]
}

func (m sharesScratch) Lookup(k gappy) (slot, bool) {
	m.scratch.Store(&k)
	runtime.Gosched()
	return m.plainOne.Lookup(*m.scratch.Load())
}

// countsLookups is the exception: only the race detector can see its fault.
type countsLookups struct {
	plainOne
	lookups *int
}

func (m countsLookups) Lookup(k gappy) (slot, bool) {
	*m.lookups++
	return m.plainOne.Lookup(k)
}

// Rule 6.

type sharedOne = mapping.Shared[gappy]

type checksThenInserts struct{ sharedOne }

func (m checksThenInserts) Insert(k gappy, s slot) (slot, mapping.Outcome) {
	if old, ok := m.Lookup(k); ok {
		return old, mapping.Exists
	}
	runtime.Gosched()
	m.sharedOne.Insert(k, s)
	return s, mapping.Inserted
}

type checksThenDeletes struct{ sharedOne }

func (m checksThenDeletes) Delete(k gappy) (slot, bool) {
	s, ok := m.Lookup(k)
	runtime.Gosched()
	m.sharedOne.Delete(k)
	return s, ok
}

// hidesWhileMoving takes the entries out and puts them back at each insert, as
// growth does, and keeps out only other writers meanwhile.
type hidesWhileMoving struct {
	sharedOne
	writer *sync.Mutex
}

func (m hidesWhileMoving) Insert(k gappy, s slot) (slot, mapping.Outcome) {
	m.writer.Lock()
	defer m.writer.Unlock()
	moved := map[gappy]slot{}
	for k := range m.All() {
		moved[k], _ = m.sharedOne.Delete(k)
	}
	runtime.Gosched()
	for k, s := range moved {
		m.sharedOne.Insert(k, s)
	}
	return m.sharedOne.Insert(k, s)
}

func (m hidesWhileMoving) Delete(k gappy) (slot, bool) {
	m.writer.Lock()
	defer m.writer.Unlock()
	return m.sharedOne.Delete(k)
}

// restartsLoop begins again if the mapper has grown.
type restartsLoop struct{ sharedOne }

func (m restartsLoop) All() sequence {
	return func(yield func(gappy, slot) bool) {
		before := m.Len()
		if m.sharedOne.All()(yield); m.Len() > before {
			m.sharedOne.All()(yield)
		}
	}
}

type yieldsUnderLock struct {
	sharedOne
	mu *sync.RWMutex
}

func (m yieldsUnderLock) Delete(k gappy) (slot, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sharedOne.Delete(k)
}

func (m yieldsUnderLock) All() sequence {
	return func(yield func(gappy, slot) bool) {
		m.mu.RLock()
		defer m.mu.RUnlock()
		m.sharedOne.All()(yield)
	}
}

// Rule 7.

// trustsHash takes equal hashes for equal keys.
type trustsHash struct {
	plainOne
	hash func(gappy) uint64
}

func (m trustsHash) Lookup(k gappy) (slot, bool) {
	if m.hash == nil {
		return m.plainOne.Lookup(k)
	}
	return rewritesKeys{m.plainOne, func(k gappy) gappy { return gappy{b: [2]uint32{uint32(m.hash(k))}} }}.Lookup(k)
}

// forgetsWrapped stands for an array of 32 whose deletions strand the entries
// that wrapped past its end.
type forgetsWrapped struct {
	plainOne
	hash func(gappy) uint64
}

func (m forgetsWrapped) Delete(k gappy) (slot, bool) {
	if m.hash != nil {
		m.entries = m.entries[:min(len(m.entries), 32-int(m.hash(k)%32))]
	}
	return m.plainOne.Delete(k)
}

type reportsStats struct {
	plainOne
	of func(members int64) mapping.Stats
}

func (m reportsStats) Stats() (mapping.Stats, bool) { return m.of(int64(m.Len())), true }

// The helpers.

type skipsBatchTail struct{ plainOne }

func (m skipsBatchTail) LookupBatch(keys []gappy, slots []slot) {
	mapping.LookupBatch(m.plainOne, keys[:len(keys)&^7], slots)
}
