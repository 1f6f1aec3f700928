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

func TestOrderCountsInTheLastNumber(t *testing.T) {
	type page struct {
		File  uint16
		Block int32
	}
	o := OrderOf[page]()
	assert.Equal(t, page{7, 2}, o.Add(page{7, -3}, 5))
	n, ok := o.Distance(page{7, -3}, page{7, 2})
	assert.True(t, ok)
	assert.EqualValues(t, 5, n)
	for _, other := range []page{{7, -4}, {8, 2}} {
		_, ok = o.Distance(page{7, -3}, other)
		assert.False(t, ok)
	}
}
