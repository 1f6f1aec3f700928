package banked

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/conformance"
	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
)

func conformShared[K comparable](c Config[K]) func(*testing.T) {
	return func(t *testing.T) {
		conformance.Run(t, conformance.Config[K]{StableIteration: true, New: func(capacity int, hash func(K) uint64) (mapping.Mapper[K], error) {
			c := c
			c.Capacity, c.Hash = capacity, hash
			return NewShared(c)
		}})
	}
}

func TestConformanceOfShared(t *testing.T) {
	t.Run("a lock for each bank", conformShared(Config[mapping.Tag]{}))
	t.Run("one lock", conformShared(Config[uint64]{Partitions: 1}))
	t.Run("scalar banks of 7 under 3 locks", conformShared(Config[uint64]{BankSize: 7, Scan: Scalar, Partitions: 3}))
}

// A call that took any other lock would hang.
func TestACallTakesOnlyItsBanksLock(t *testing.T) {
	const banks = 10
	for partitions, locks := range map[int]int{0: banks, 1: 1, 4: 4, 1000: banks} {
		m, err := NewShared(Config[uint64]{Capacity: banks, BankSize: 1, Partitions: partitions, Hash: hashfn.Trivial[uint64]})
		require.NoError(t, err)
		lock := func(n int) *lwlock.Unpadded { return (*lwlock.Unpadded)(m.keys.Header(n)) }
		for n := range banks {
			lock(n).Lock()
		}
		for page := range uint64(banks) {
			own := lock(int(page) % locks)
			own.Unlock()
			m.Insert(page, 7)
			assert.Equal(t, []mapping.Slot{7}, m.AppendConflicts(nil, page+banks))
			assert.Equal(t, 1, m.Len())
			found, _ := m.Lookup(page)
			deleted, _ := m.Delete(page)
			assert.Equal(t, [2]mapping.Slot{7, 7}, [2]mapping.Slot{found, deleted})
			own.Lock()
		}
	}
}

func TestTooManyPartitionsAreAnError(t *testing.T) {
	_, err := NewShared(Config[uint64]{Partitions: 1 << 17})
	assert.ErrorContains(t, err, "banked: Partitions is 131072; it must be from 1 to 65536")
}
