package slru_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/killtest"
	"github.com/bufmap/bufmap/slru"
)

// In round n the child makes the log's next pages, stamps every live page with
// n in a random order, flushes, acknowledges, and truncates.
const (
	pagesPerRound = 12
	livePages     = 50
)

func liveAfter(round int64) (first, end int64) {
	end = round * pagesPerRound
	return max(0, end-livePages), end
}

func runUntilKilled(t *testing.T, child killtest.Child) {
	cache := open(t, slru.Config{Dir: child.Dir, Buffers: 12, BankSize: 4})
	rng := rand.New(rand.NewPCG(child.Seed, 0))
	for round := int64(1); ; round++ {
		first, end := liveAfter(round)
		for _, i := range rng.Perm(pagesPerRound) {
			require.NoError(t, cache.Zero(end-1-int64(i)))
		}
		for _, i := range rng.Perm(int(end - first)) {
			page := first + int64(i)
			require.NoError(t, cache.Update(page, func(p []byte) {
				binary.LittleEndian.PutUint64(p, uint64(page))
				binary.LittleEndian.PutUint64(p[slru.PageSize-8:], uint64(round))
			}))
		}
		require.NoError(t, cache.Flush())
		child.Ack("%d", round)
		require.NoError(t, cache.Truncate(first))
	}
}

func TestKilledProcessKeepsWhatItFlushed(t *testing.T) {
	if child, ok := killtest.AsChild(); ok {
		runUntilKilled(t, child)
	}
	for seed := range uint64(8) {
		dir := t.TempDir()
		acks := killtest.Run(t, dir, seed, 15)
		var round int64
		_, err := fmt.Sscan(acks[len(acks)-1], &round)
		require.NoError(t, err)

		cache := open(t, slru.Config{Dir: dir})
		first, end := liveAfter(round)
		for page := first; page < end; page++ {
			p := contents(t, cache, page)
			assert.EqualValues(t, page, binary.LittleEndian.Uint64(p))
			assert.Contains(t, []int64{round, round + 1}, int64(binary.LittleEndian.Uint64(p[slru.PageSize-8:])))
		}
		// Pages that were never flushed may be missing, but not cut short.
		for page := end; page < end+pagesPerRound; page++ {
			if err := cache.View(page, ignore); err != nil {
				assert.ErrorIs(t, err, slru.ErrNoPage)
			}
		}
		if truncated, _ := liveAfter(round - 1); truncated >= slru.SegmentPages {
			assert.ErrorIs(t, cache.View(truncated-slru.SegmentPages, ignore), slru.ErrNoPage)
		}
	}
}
