package slru

import (
	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings/pgtables"
	"github.com/bufmap/bufmap/internal/slrucore"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/chained"
)

// An index is one bank's part of the thread's partitioned dynahash. The bank's
// lock is the partition's, so the table needs none. Page numbers had 32 bits
// then, and went through hash_uint32.
type index interface {
	slrucore.Index
	stats() mapping.Stats
}

// partitionSlots is the size of a large partition.
const partitionSlots = 128

type chainedIndex struct{ table *chained.Map[uint32] }

func newChainedIndex() (slrucore.Index, error) {
	table, err := chained.New(chained.Config[uint32]{
		Capacity: partitionSlots,
		Hash:     func(page uint32) uint64 { return uint64(hashfn.PGUint32(page)) },
	})
	return chainedIndex{table}, err
}

func (x chainedIndex) Find(page int64) int {
	if way, ok := x.table.Lookup(uint32(page)); ok {
		return int(way)
	}
	return -1
}

func (x chainedIndex) Add(page int64, way int) { x.table.Insert(uint32(page), mapping.Slot(way)) }
func (x chainedIndex) Remove(page int64)       { x.table.Delete(uint32(page)) }

func (x chainedIndex) stats() mapping.Stats {
	s, _ := x.table.Stats()
	return s
}

// A dynahashIndex is for one goroutine. It keeps the key in a field, since Go
// would allocate a variable whose address goes to a callback.
type dynahashIndex struct {
	table *pgtables.Dynahash[uint32, int32]
	key   uint32
}

// dynahashFor returns the constructor of a table that is sized for so many slots.
func dynahashFor(slots int) func() (slrucore.Index, error) {
	return func() (slrucore.Index, error) {
		return &dynahashIndex{table: pgtables.NewDynahash[uint32, int32](slots, pgtables.Blobs[uint32]())}, nil
	}
}

func (x *dynahashIndex) keyOf(page int64) *uint32 {
	x.key = uint32(page)
	return &x.key
}

func (x *dynahashIndex) Find(page int64) int {
	if way := x.table.Find(x.keyOf(page)); way != nil {
		return int(*way)
	}
	return -1
}

func (x *dynahashIndex) Add(page int64, way int) { *x.table.Enter(x.keyOf(page)) = int32(way) }
func (x *dynahashIndex) Remove(page int64)       { x.table.Remove(x.keyOf(page)) }
func (x *dynahashIndex) stats() mapping.Stats    { return x.table.Stats() }
