//go:build !windows

// On Windows measure.Now is not package time's clock, so synctest cannot move it.

package matrix

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// pausing takes n microseconds over its nth insert, on synctest's clock.
type pausing struct{ builtin[uint64] }

func (p pausing) Insert(k uint64, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	time.Sleep(time.Duration(p.Len()+1) * time.Microsecond)
	return p.builtin.Insert(k, slot)
}

func TestLatencyIsThatOfSingleOperations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Strategy[uint64]{Make: func(Params[uint64]) (mapping.Mapper[uint64], error) { return pausing{builtin[uint64]{}}, nil }}
		p, err := NewPlayer(t.Context(), Cell[uint64]{Strategy: s, Script: script(t, "grow", Shape{3000, 1, 1}), Patient: true})
		require.NoError(t, err)
		got, err := p.Latency()
		require.NoError(t, err)
		assert.Equal(t, Latency{P99: 2970 * time.Microsecond, Max: 3000 * time.Microsecond}, got)
	})
}
