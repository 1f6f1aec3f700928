package pagefile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/killtest"
	"github.com/bufmap/bufmap/pagefile"
)

func (r *rig) pool() *bufpool.Pool[uint64] {
	pool, err := bufpool.New(bufpool.Config[uint64]{Frames: 8, Store: r.Store, Runs: r.Store, NoBackgroundWriter: true})
	require.NoError(r.t, err)
	return pool
}

func put(t *testing.T, pool *bufpool.Pool[uint64], number uint64, contents []byte) {
	page, err := pool.CreateLocked(t.Context(), number)
	require.NoError(t, err)
	copy(page.Bytes(), contents)
	page.MarkDirty(0)
	page.Unlock()
	page.Release()
}

func TestAPoolOutlivesAFullDisk(t *testing.T) {
	eachMode(t, func(r *rig) {
		pool := r.pool()
		for n := range uint64(6) {
			put(r.t, pool, n, pageOf(byte(1+n)))
		}
		r.hook = func(c disk.Call) error {
			if c.Op == disk.OpWrite {
				return disk.Partial{N: 512, Err: disk.ErrNoSpace}
			}
			return nil
		}
		require.ErrorIs(r.t, pool.Flush(r.t.Context()), pagefile.ErrDiskFull)
		r.hook = nil
		require.NoError(r.t, pool.Close())
		require.Equal(r.t, []byte{1, 2, 3, 4, 5, 6}, r.reopened().contents())
	})
}

// A page of the killed child is its version, over and over. It is no larger than the
// kernel's, so a kill cannot tear it.
func stamp(version uint64) []byte {
	return bytes.Repeat(binary.LittleEndian.AppendUint64(nil, version), pageSize/8)
}

func killedConfig(dir string) pagefile.Config {
	return pagefile.Config{Path: filepath.Join(dir, "pages"), PageSize: pageSize, Checksums: true}
}

// workUntilKilled changes more pages than the pool holds, flushes, and acknowledges
// them. The file keeps growing, and versions rise from life to life.
func workUntilKilled(t *testing.T, child killtest.Child) {
	r, rng := newRig(t, killedConfig(child.Dir)), rand.New(rand.NewPCG(child.Seed, 0))
	pool := r.pool()
	for version := child.Seed<<32 + 1; ; version++ {
		size, err := r.Size()
		require.NoError(t, err)
		var batch [12]uint64
		for i := range batch {
			batch[i] = rng.Uint64N(size + 8)
			put(t, pool, batch[i], stamp(version))
		}
		require.NoError(t, pool.Flush(t.Context()))
		for _, number := range batch {
			child.Ack("%d %d", number, version)
		}
	}
}

func TestFlushedPagesSurviveAKill(t *testing.T) {
	if child, ok := killtest.AsChild(); ok {
		workUntilKilled(t, child)
	}
	dir, flushed, page := t.TempDir(), map[uint64]uint64{}, pageOf(0)
	for life := range uint64(8) {
		for _, ack := range killtest.Run(t, dir, life, 100) {
			var number, version uint64
			_, err := fmt.Sscan(ack, &number, &version)
			require.NoError(t, err)
			flushed[number] = version
		}
		r := newRig(t, killedConfig(dir)) // The lock died with the child.
		for number, version := range flushed {
			require.NoError(t, r.ReadPage(t.Context(), number, page), "life %d", life)
			require.GreaterOrEqual(t, binary.LittleEndian.Uint64(page), version, "life %d, page %d", life, number)
		}
		require.NoError(t, r.Close())
	}
}

func TestAWriterInAnotherProcessIsRefused(t *testing.T) {
	if child, ok := killtest.AsChild(); ok {
		for {
			_, err := pagefile.Open(killedConfig(child.Dir))
			child.Ack("locked %t", errors.Is(err, pagefile.ErrLocked))
		}
	}
	dir := t.TempDir()
	newRig(t, killedConfig(dir))
	require.Equal(t, "locked true", killtest.Run(t, dir, 0, 1)[0])
}
