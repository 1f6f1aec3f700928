package cacheline

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPrefetchTakesAnyAddress(t *testing.T) {
	for _, addresses := range [][]uintptr{nil, {0}, {1, ^uintptr(0), 1 << 31}} {
		assert.NotPanics(t, func() { Prefetch(addresses) })
	}
}
