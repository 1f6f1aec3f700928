package slru_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/memtest"
	"github.com/bufmap/bufmap/slru"
)

func TestBuffersThatCannotBeHeldAreAnError(t *testing.T) {
	memtest.Confine(t, 256<<20)
	_, err := slru.Open(slru.Config{Dir: t.TempDir(), Buffers: 131072})
	require.ErrorContains(t, err, "slru: Buffers of 131072 needs 1024 MiB of memory")

	cache, err := slru.Open(slru.Config{Dir: t.TempDir(), Buffers: 8192})
	require.NoError(t, err)
	require.NoError(t, cache.Close())
}
