package key

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOrderGoesByFieldsAndCountsInTheLast(t *testing.T) {
	type page struct {
		File  int8
		Block int32
		_     uint16
	}
	order := OrderOf[page]()
	sorted := []page{{File: -1, Block: 9}, {Block: -1}, {}, {Block: math.MaxInt32}, {File: 1, Block: math.MinInt32}, {File: 2, Block: math.MinInt32 + 1}}
	for i, a := range sorted {
		for j, b := range sorted {
			assert.Equal(t, max(-1, min(1, i-j)), order.Compare(a, b), "%v %v", a, b)
			assert.Equal(t, i == 1 && j == 2, order.Follows(a, b), "%v %v", a, b)
		}
	}
	assert.False(t, OrderOf[uint64]().Follows(math.MaxUint64, 0))
	assert.False(t, OrderOf[uint8]().Follows(math.MaxUint8, 0))
	assert.True(t, OrderOf[uint64]().Follows(7, 8))
}
