package banked

import (
	"cmp"
	"fmt"
	"math"

	"github.com/bufmap/bufmap/internal/bank"
	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A table is the banks of a [Map] or a [Shared]. A method that is given a bank
// touches no other, and leaves locking and counting to its caller.
type table[K comparable] struct {
	hasher      key.Hasher[K]
	keys        bank.Table[K]
	slots       []mapping.Slot // bank after bank
	banks, ways int
	cursor      common.Cursor
}

// newTable returns empty banks, each with so many bytes set aside for a lock.
func newTable[K comparable](c Config[K], lockBytes int) (table[K], error) {
	hasher, err := key.NewHasher(c.Hash, c.Seed)
	if err = cmp.Or(err,
		common.CheckRange("banked", "Capacity", c.Capacity, 1, common.MaxCapacity),
		common.CheckRange("banked", "BankSize", c.BankSize, 1, common.MaxCapacity),
		common.CheckRange("banked", "Partitions", c.Partitions, 1, common.MaxPartitions),
	); err != nil {
		return table[K]{}, err
	}
	if c.Scan > Scalar {
		return table[K]{}, common.BadField("banked", "Scan", int(c.Scan), "it must be Vector or Scalar")
	}
	ways := cmp.Or(c.BankSize, 16)
	banks := (cmp.Or(c.Capacity, common.FixedCapacity)-1)/ways + 1
	shape := bank.Config{Banks: banks, Ways: ways, Scalar: c.Scan == Scalar, Header: lockBytes}
	bytes := bank.Need[K](shape) + uint64(banks)*common.ArrayBytes[mapping.Slot](ways)
	if bytes > math.MaxInt {
		return table[K]{}, common.BadField("banked", "Capacity", c.Capacity,
			fmt.Sprintf("the table must fit in %d bytes on this machine, and would take %d", math.MaxInt, bytes))
	}
	if err := common.CheckSize("banked", max(c.Capacity, ways), bytes); err != nil {
		return table[K]{}, err
	}
	if banks == 1 && c.Scan == Scalar { // There is no bank to pick, and no mark is compared.
		hasher.Func = func(K) uint64 { return 0 }
	}
	return table[K]{
		hasher: hasher,
		keys:   bank.New[K](shape),
		slots:  hugepage.Make[mapping.Slot](banks * ways),
		banks:  banks, ways: ways,
	}, nil
}

// locate returns the bank and the mark for a hash.
func (t *table[K]) locate(hash uint64) (int, bank.Mark) {
	// A mask is the remainder only for a power of two. PostgreSQL's first
	// version masked regardless, and left banks unused.
	b := hash & uint64(t.banks-1)
	if t.banks&(t.banks-1) != 0 {
		b = hash % uint64(t.banks)
	}
	return int(b), bank.MarkOf(hash)
}

func (t *table[K]) insert(b int, mark bank.Mark, k *K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	if way := t.keys.Find(b, *k, mark); way >= 0 {
		return t.slots[b*t.ways+way], mapping.Exists
	}
	way := t.keys.Free(b)
	if way < 0 {
		return mapping.NoSlot, mapping.Full
	}
	t.keys.Put(b, way, *k, mark)
	t.slots[b*t.ways+way] = slot
	return slot, mapping.Inserted
}

// remove empties a way, and returns the slot that it had.
func (t *table[K]) remove(b, way int) mapping.Slot {
	t.keys.Clear(b, way)
	return t.slots[b*t.ways+way]
}

// conflicts returns the bank's own slots, not a copy, if it is full and lacks k.
func (t *table[K]) conflicts(b int, mark bank.Mark, k K) []mapping.Slot {
	if t.keys.Free(b) >= 0 || t.keys.Find(b, k, mark) >= 0 {
		return nil
	}
	return t.slots[b*t.ways:][:t.ways]
}

// emptyStats returns the figures that do not depend on the entries.
func (t *table[K]) emptyStats() mapping.Stats {
	return mapping.Stats{Size: int64(len(t.slots)), Bytes: t.keys.Bytes() + common.Bytes(t.slots)}
}

// countBank adds a bank's entries to s.
func (t *table[K]) countBank(s *mapping.Stats, b int) {
	before := s.Members
	for way := range t.ways {
		if _, used := t.keys.At(b, way); used {
			common.CountChain(s, way)
		}
	}
	common.CountHome(s, int(s.Members-before))
}
