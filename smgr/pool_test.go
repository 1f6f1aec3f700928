package smgr_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/fdtest"
	"github.com/bufmap/bufmap/internal/testutil/killtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/smgr"
)

func newPool(t *testing.T, s *smgr.Store, frames int) *bufpool.Pool[mapping.Tag] {
	t.Helper()
	pool, err := bufpool.New(bufpool.Config[mapping.Tag]{Frames: frames, Store: s, Runs: s})
	require.NoError(t, err)
	return pool
}

func TestAPoolOutlivesAFullDisk(t *testing.T) {
	r := newRig(t, smgr.Config{})
	pool := newPool(t, r.Store, 16)
	r.setHook(func(c disk.Call) error {
		if c.Op == disk.OpWrite {
			return disk.Partial{N: 5, Err: disk.ErrNoSpace}
		}
		return nil
	})
	for block := range uint32(6) {
		page, err := pool.Create(t.Context(), tag(1, block))
		require.NoError(t, err)
		page.Lock()
		copy(page.Bytes(), pageOf(byte(1+block)))
		page.MarkDirty(0)
		page.Unlock()
		page.Release()
	}
	require.ErrorIs(t, pool.Flush(t.Context()), smgr.ErrDiskFull)
	r.setHook(nil)
	require.NoError(t, pool.Close())
	require.Equal(t, []byte{1, 2, 3, 4, 5, 6}, r.reopened().contents(1))
}

func TestACancelledFlushIsNotAFailedSync(t *testing.T) {
	r := newRig(t, smgr.Config{})
	pool := newPool(t, r.Store, 16)
	r.fill(1, 1)
	r.fill(2, 2)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.setHook(func(disk.Call) error { cancel(); return nil })
	require.ErrorIs(t, pool.Flush(ctx), context.Canceled)
	require.NoError(t, pool.Flush(t.Context()))
	require.NoError(t, pool.Close())
	requireInOrder(t, r.taken(), "sync base/5/1", "sync base/5/2", "syncdir base/5")
}

func TestAPoolOutlivesAShortageOfDescriptors(t *testing.T) {
	r := newRig(t, smgr.Config{})
	pool := newPool(t, r.Store, 16)
	r.fill(1, 1)
	restore := fdtest.Leave(t, 0)
	err := pool.Flush(t.Context())
	restore()
	require.ErrorIs(t, err, bufpool.ErrNothingLost)
	require.NoError(t, pool.Close())
	requireInOrder(t, r.taken(), "sync base/5/1", "syncdir base/5", "syncdir base/5")
}

// The killed child stamps each sector of a page, because a kill can tear a write
// between two of them.
const (
	sectorSize = 512
	// The pages of a life are more than the pool and the descriptors hold, and
	// lie in several segments.
	killedWriters, killedBlocks = 2, 24
	ackFormat                   = "relation %d block %d version %d"
)

func sectorOf(tag mapping.Tag, sector int, version uint64) []byte {
	stamp := binary.LittleEndian.AppendUint64(nil, version)
	stamp = binary.LittleEndian.AppendUint32(stamp, tag.Relation)
	stamp = binary.LittleEndian.AppendUint32(stamp, tag.Block<<8|uint32(sector))
	return slices.Repeat(stamp, sectorSize/len(stamp))
}

// workUntilKilled has each writer change a few pages, flush, and acknowledge
// them. Half of the pages are in a relation that is new in this life, and come
// in any order. Versions rise from life to life.
func workUntilKilled(t *testing.T, child killtest.Child) {
	s, err := smgr.Open(smgr.Config{Dir: child.Dir, SegmentPages: 8, MaxOpenFiles: 6})
	require.NoError(t, err)
	pool := newPool(t, s, 8)
	var wg sync.WaitGroup
	for w := range uint32(killedWriters) {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(child.Seed, uint64(w)))
			relations := []uint32{w, w + killedWriters*(1+uint32(child.Seed))}
			for version := child.Seed<<32 + 1; ; version++ {
				var batch [5]mapping.Tag
				for i := range batch {
					batch[i] = tag(relations[rng.IntN(2)], rng.Uint32N(killedBlocks))
					stampPage(t, pool, batch[i], version)
				}
				must(pool.Flush(t.Context()))
				for _, tag := range batch {
					child.Ack(ackFormat, tag.Relation, tag.Block, version)
				}
			}
		})
	}
	wg.Wait()
}

// stampPage gets the page if it can, since Create would let the pool write zeros
// over an acknowledged version.
func stampPage(t *testing.T, pool *bufpool.Pool[mapping.Tag], tag mapping.Tag, version uint64) {
	page, err := pool.Get(t.Context(), tag)
	if errors.Is(err, smgr.ErrPastEnd) || errors.Is(err, smgr.ErrShortFile) {
		page, err = pool.Create(t.Context(), tag)
	}
	must(err)
	defer page.Release()
	page.Lock()
	defer page.Unlock()
	for i := range len(page.Bytes()) / sectorSize {
		copy(page.Bytes()[i*sectorSize:], sectorOf(tag, i, version))
	}
	page.MarkDirty(0)
}

// must ends the child at once, which its parent reports.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func TestFlushedPagesSurviveAKill(t *testing.T) {
	if child, ok := killtest.AsChild(); ok {
		workUntilKilled(t, child)
	}
	t.Parallel()
	dir, flushed := t.TempDir(), map[mapping.Tag]uint64{}
	for life := range uint64(12) {
		for _, ack := range killtest.Run(t, dir, life, 60) {
			var relation, block uint32
			var version uint64
			_, err := fmt.Sscanf(ack, ackFormat, &relation, &block, &version)
			require.NoError(t, err)
			flushed[tag(relation, block)] = version
		}
		s, err := smgr.Open(smgr.Config{Dir: dir, ReadOnly: true})
		require.NoError(t, err)
		page := make([]byte, s.PageSize())
		for tag, version := range flushed {
			require.NoError(t, s.ReadPage(t.Context(), tag, page), "life %d", life)
			for i := range len(page) / sectorSize {
				sector := page[i*sectorSize:][:sectorSize]
				if got := binary.LittleEndian.Uint64(sector); got < version || !slices.Equal(sector, sectorOf(tag, i, got)) {
					t.Fatalf("life %d: %+v was flushed at version %#x, but sector %d starts %x", life, tag, version, i, sector[:16])
				}
			}
		}
		require.NoError(t, s.Close())
	}
}
