package killtest_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/killtest"
)

func TestEveryAcknowledgementArrives(t *testing.T) {
	t.Run("a subtest (with a pattern's characters)", func(t *testing.T) {
		if child, ok := killtest.AsChild(); ok {
			for n := 0; ; n++ {
				require.NoError(t, os.WriteFile(filepath.Join(child.Dir, strconv.Itoa(n)), nil, 0o600))
				child.Ack("%d of seed %d", n, child.Seed)
			}
		}
		for seed := range 3 {
			dir := t.TempDir()
			acks := killtest.Run(t, dir, uint64(seed), 20)
			for n, ack := range acks {
				require.Equal(t, strconv.Itoa(n)+" of seed "+strconv.Itoa(seed), ack)
			}
			files, err := os.ReadDir(dir)
			require.NoError(t, err)
			require.Contains(t, []int{len(acks), len(acks) + 1}, len(files))
		}
	})
}
