package benchmarks

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

func TestABadConfigNamesItsField(t *testing.T) {
	rivals := []matrix.Strategy[uint64]{matrix.Baseline[uint64]()}
	unused := func(int, func(uint64) uint64) (mapping.Mapper[uint64], error) { return nil, assert.AnError }
	for want, c := range map[string]Config[uint64]{
		"Config.New is nil":        {},
		`Config.Name is "builtin"`: {New: unused, Name: "builtin"},
		`Config.Name is "mine/v2"`: {New: unused, Name: "mine/v2"},
		"Config.Entries has 0":     {New: unused, Entries: []int{8, 0}},
	} {
		assert.ErrorContains(t, c.check(rivals), want)
	}
	assert.NoError(t, Config[uint64]{New: unused}.check(rivals))
}
