// Package banked is the set-associative strategy of PostgreSQL's SLRU caches.
//
// The table is a fixed number of banks, each of BankSize entries. A key can live
// only in one bank, its hash modulo the number of banks, and is found there by
// scanning. So there is no probing, no chain and no growth, and a lookup costs
// the same at any size. The price is that a bank can be full while others have
// room: Insert then returns Full, and AppendConflicts names the bank's entries.
//
// A Map is not safe for concurrent use; see [mapping.Locked].
package banked

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"strconv"
	"unsafe"

	"github.com/bufmap/bufmap/internal/bank"
	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A Scan is a way to search a bank.
type Scan uint8

const (
	// Vector compares one-byte fingerprints, 32 at once with AVX2 and 8 at once
	// on other CPUs or under the build tag purego.
	Vector Scan = iota
	// Scalar compares key after key, as PostgreSQL does.
	Scalar
)

// String returns "vector" or "scalar".
func (s Scan) String() string {
	switch s {
	case Vector:
		return "vector"
	case Scalar:
		return "scalar"
	}
	return "Scan(" + strconv.Itoa(int(s)) + ")"
}

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries (1,024), at most 1<<30. It is rounded up
	// to whole banks, of which there may be any number.
	Capacity int
	// BankSize is the number of entries in a bank (16).
	BankSize int
	// Scan is the way to search a bank (Vector).
	Scan Scan
	// Hash replaces the default hash.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A Map is a [mapping.Mapper] that refuses a key whose bank is full.
type Map[K comparable] struct {
	hasher      key.Hasher[K]
	keys        bank.Table[K]
	slots       []mapping.Slot // bank after bank
	banks, ways int
	entries     int
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	hasher, err := key.NewHasher(c.Hash, c.Seed)
	if err = cmp.Or(err,
		common.CheckRange("banked", "Capacity", c.Capacity, 1, common.MaxCapacity),
		common.CheckRange("banked", "BankSize", c.BankSize, 1, common.MaxCapacity),
	); err != nil {
		return nil, err
	}
	if c.Scan > Scalar {
		return nil, common.BadField("banked", "Scan", int(c.Scan), "it must be Vector or Scalar")
	}
	ways := cmp.Or(c.BankSize, 16)
	banks := (cmp.Or(c.Capacity, common.FixedCapacity)-1)/ways + 1
	var k K
	bytes := uint64(banks) * (uint64(ways)*uint64(unsafe.Sizeof(k)+4) + uint64(ways+7)&^7) // keys, slots and marks
	if bytes > math.MaxInt {
		return nil, common.BadField("banked", "Capacity", c.Capacity,
			fmt.Sprintf("the table must fit in %d bytes on this machine, and would take %d", math.MaxInt, bytes))
	}
	if err := common.CheckSize("banked", max(c.Capacity, ways), bytes); err != nil {
		return nil, err
	}
	if banks == 1 && c.Scan == Scalar { // There is no bank to pick, and no mark is compared.
		hasher.Func = func(K) uint64 { return 0 }
	}
	return &Map[K]{
		hasher: hasher,
		keys:   bank.New[K](bank.Config{Banks: banks, Ways: ways, Scalar: c.Scan == Scalar}),
		slots:  hugepage.Make[mapping.Slot](banks * ways),
		banks:  banks, ways: ways,
	}, nil
}

// locate returns the bank and the mark for a hash.
func (m *Map[K]) locate(hash uint64) (int, bank.Mark) {
	// A mask is the remainder only for a power of two. PostgreSQL's first
	// version masked regardless, and left banks unused.
	b := hash & uint64(m.banks-1)
	if m.banks&(m.banks-1) != 0 {
		b = hash % uint64(m.banks)
	}
	return int(b), bank.MarkOf(hash)
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	var hash uint64
	if m.hasher.Func == nil {
		hash = m.hasher.Sum(key.Load(k))
	} else {
		hash = m.hasher.Func(k)
	}
	b, mark := m.locate(hash)
	if way := m.keys.Find(b, k, mark); way >= 0 {
		return m.slots[b*m.ways+way], true
	}
	return mapping.NoSlot, false
}

// Insert maps k to slot unless k is mapped or its bank is full, and returns the
// slot now mapped. It panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	b, mark := m.locate(m.hasher.Hash(k))
	if way := m.keys.Find(b, k, mark); way >= 0 {
		return m.slots[b*m.ways+way], mapping.Exists
	}
	way := m.keys.Free(b)
	if way < 0 {
		return mapping.NoSlot, mapping.Full
	}
	m.keys.Put(b, way, k, mark)
	m.slots[b*m.ways+way] = slot
	m.entries++
	return slot, mapping.Inserted
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	b, mark := m.locate(m.hasher.Hash(k))
	way := m.keys.Find(b, k, mark)
	if way < 0 {
		return mapping.NoSlot, false
	}
	m.keys.Clear(b, way)
	m.entries--
	return m.slots[b*m.ways+way], true
}

// AppendConflicts appends the slots of k's bank, if that is full and lacks k.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, k K) []mapping.Slot {
	b, mark := m.locate(m.hasher.Hash(k))
	if m.keys.Free(b) >= 0 || m.keys.Find(b, k, mark) >= 0 {
		return dst
	}
	return append(dst, m.slots[b*m.ways:][:m.ways]...)
}

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.entries }

// All yields every entry, in no set order.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for i := range m.slots {
			if k, used := m.keys.At(i/m.ways, i%m.ways); used && !yield(k, m.slots[i]) {
				return
			}
		}
	}
}

// Stats walks the table. Size counts ways, a bucket is a bank, and an entry's
// chain is the number of ways before it in its bank.
func (m *Map[K]) Stats() (mapping.Stats, bool) {
	s := mapping.Stats{Size: int64(len(m.slots)), Bytes: m.keys.Bytes() + common.Bytes(m.slots)}
	for b := range m.banks {
		before := s.Members
		for way := range m.ways {
			if _, used := m.keys.At(b, way); used {
				common.CountChain(&s, way)
			}
		}
		common.CountHome(&s, int(s.Members-before))
	}
	return s, true
}
