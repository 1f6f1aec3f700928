package banked_test

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

// untilFull inserts consecutive pages, and returns how many went in.
func untilFull(t *testing.T, c banked.Config[int64]) int {
	m, err := banked.New(c)
	require.NoError(t, err)
	for page := int64(0); ; page++ {
		if _, outcome := m.Insert(page, 1); outcome == mapping.Full {
			return m.Len()
		}
	}
}

// PostgreSQL's first banks were picked by a mask, which skips one bank of three.
func TestEveryBankIsUsedAndCapacityRoundsUp(t *testing.T) {
	for _, c := range []struct{ capacity, bankSize, want int }{{48, 16, 48}, {0, 0, 1024}, {33, 16, 48}, {100, 7, 105}, {1, 64, 64}} {
		for _, scan := range []banked.Scan{banked.Vector, banked.Scalar} {
			assert.Equal(t, c.want, untilFull(t, banked.Config[int64]{
				Capacity: c.capacity, BankSize: c.bankSize, Scan: scan, Hash: hashfn.Trivial[int64],
			}), "%+v, %v", c, scan)
		}
	}
}

func TestTheFirstRefusalComesNear42Percent(t *testing.T) {
	var counts []int
	for seed := range uint64(15) {
		counts = append(counts, untilFull(t, banked.Config[int64]{Capacity: 1024 * 16, Seed: seed + 1}))
	}
	slices.Sort(counts)
	assert.InDelta(t, 0.42, float64(counts[7])/(1024*16), 0.04)
}

func TestATableBeyondTheAddressSpaceIsAnError(t *testing.T) {
	if bits.UintSize > 32 {
		t.Skip("every capacity fits in 64 bits")
	}
	_, err := banked.New(banked.Config[mapping.Tag]{Capacity: 1 << 30})
	assert.ErrorContains(t, err, "Capacity is 1073741824; the table must fit")
}
