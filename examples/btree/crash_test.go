package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/killtest"
)

func rounds(n int) int {
	if testing.Short() {
		return n / 3
	}
	return n
}

// Each child recovers from the last one's kill, and its writers add keys of their own.
func TestKillsLoseNoCommittedKey(t *testing.T) {
	const writers, batch = 3, 100
	keyFor := func(seed, writer, i uint64) uint64 { return (seed<<40 | writer<<32 | i) * 0x9e3779b97f4a7c15 }
	if child, ok := killtest.AsChild(); ok {
		child.Ack("0 0") // A kill soon after this falls in recovery.
		tr, err := open(t.Context(), filepath.Join(child.Dir, "tree"), 16)
		require.NoError(t, err)
		tr.segmentSize, tr.spread = 32*pageSize, 0
		var crowd sync.WaitGroup
		for writer := range uint64(writers) {
			crowd.Go(func() {
				for i := uint64(0); ; i++ {
					key := keyFor(child.Seed, writer, i)
					err := tr.put(t.Context(), key, ^key)
					if err == nil && (i+1)%batch == 0 {
						if err = tr.commit(t.Context()); err == nil {
							child.Ack("%d %d", writer, i+1)
						}
					}
					if err != nil {
						panic(err)
					}
				}
			})
		}
		crowd.Wait()
	}

	dir, committed := t.TempDir(), map[uint64]bool{}
	for seed := range uint64(rounds(9)) {
		for _, ack := range killtest.Run(t, dir, seed, []int{12, 12, 1}[seed%3]) {
			var writer, count uint64
			_, err := fmt.Sscan(ack, &writer, &count)
			require.NoError(t, err)
			for i := range count {
				committed[keyFor(seed, writer, i)] = true
			}
		}
		entries := recovered(t, readFiles(t, filepath.Join(dir, "tree")).write(t))
		for key := range committed {
			if entries[key] != ^key {
				t.Fatalf("seed %d lost key %d", seed, key)
			}
		}
	}
	assert.NotEmpty(t, committed)
}

func TestPowerLossKeepsEveryPutUpToACommit(t *testing.T) {
	const puts = 2000
	type crash struct {
		files     files
		committed uint64
	}
	for _, frames := range []int{10, 64} { // Evictions write pages, or only checkpoints do.
		var crashes, inCheckpoints []crash
		var committed atomic.Uint64
		random := rand.New(rand.NewPCG(1, uint64(frames)))
		lose := func(s *watchedStore) {
			c := crash{committed: committed.Load()}
			if c.files = s.powerLoss(t, random); c.files[oldSegment] != nil {
				inCheckpoints = append(inCheckpoints, c)
			} else {
				crashes = append(crashes, c)
			}
		}
		tr, s := openWatched(t, files{}.write(t), frames, func(s *watchedStore, isSync bool) error {
			if isSync || random.IntN(8) == 0 {
				lose(s)
			}
			return nil
		})
		tr.segmentSize = 14 * pageSize
		for last := uint64(200); last <= puts; last += 200 {
			putRange(t, tr, last-199, last)
			require.NoError(t, tr.commit(t.Context()))
			committed.Store(last)
			s.mu.Lock()
			lose(s)
			s.mu.Unlock()
		}
		tr.checkpointer.Wait()
		require.NoError(t, tr.close())

		for _, kind := range [][]crash{crashes, inCheckpoints} {
			require.NotEmpty(t, kind)
			random.Shuffle(len(kind), func(i, j int) { kind[i], kind[j] = kind[j], kind[i] })
			for _, c := range kind[:min(len(kind), rounds(12))] {
				require.GreaterOrEqual(t, putsIn(t, recovered(t, c.files.write(t))), c.committed)
			}
		}
	}
}

// crashInCheckpoint returns the files of a tree that had 500 puts when it was last
// closed, has those up to 900 in its old segment, and up to 1,300 in its current one.
// Every page is torn that its checkpoint wrote.
func crashInCheckpoint(t *testing.T) files {
	path := files{}.write(t)
	tr, err := open(t.Context(), path, 64)
	require.NoError(t, err)
	putRange(t, tr, 1, 500)
	require.NoError(t, tr.close())

	tr, err = open(t.Context(), path, 64)
	require.NoError(t, err)
	putRange(t, tr, 501, 900)
	_, err = tr.log.rotate()
	require.NoError(t, err)
	putRange(t, tr, 901, 1300)
	require.NoError(t, tr.commit(t.Context()))
	f := readFiles(t, path)
	require.NoError(t, tr.close())
	written := readFiles(t, path)[""]
	for at := 0; at < len(f[""]); at += pageSize {
		copy(f[""][at:], written[at:at+512])
	}
	return f
}

func TestPowerLossAfterEvictionsOfUncommittedPuts(t *testing.T) {
	tr, s := openWatched(t, files{}.write(t), 3, func(*watchedStore, bool) error { return nil })
	putRange(t, tr, 1, 700)
	for seed := range uint64(4) {
		s.mu.Lock()
		f := s.powerLoss(t, rand.New(rand.NewPCG(seed, 0)))
		s.mu.Unlock()
		assert.Positive(t, putsIn(t, recovered(t, f.write(t))), "each eviction made the log durable")
	}
	require.NoError(t, tr.close())
}

func TestPowerLossJustAfterACheckpoint(t *testing.T) {
	tr, s := openWatched(t, files{}.write(t), 64, func(*watchedStore, bool) error { return nil })
	for _, puts := range [][2]uint64{{1, 690}, {691, 700}} { // new pages, then changed ones
		tr.segmentSize = math.MaxUint64
		putRange(t, tr, puts[0], puts[1])
		tr.segmentSize = 1
		require.NoError(t, tr.checkpointIfDue())
		tr.checkpointer.Wait()
	}
	f := s.powerLoss(t, rand.New(rand.NewPCG(4, 0)))
	require.NoError(t, tr.close())
	assert.Nil(t, f[oldSegment])
	assert.Equal(t, magic, string(f[currentSegment]))
	assert.EqualValues(t, 700, putsIn(t, recovered(t, f.write(t))))
}

func TestPowerLossDuringRecovery(t *testing.T) {
	whole, random := crashInCheckpoint(t), rand.New(rand.NewPCG(2, 0))
	// The second has one image in its current segment, so its other pages need the old one.
	short := whole.with(currentSegment, whole[currentSegment][:len(magic)+bodyAt+imageSize])
	for i, f := range []files{whole, short} {
		for range rounds(4) { // Each recovery starts from a crash in the one before.
			var crashes []files
			tr, _ := openWatched(t, f.write(t), 5, func(s *watchedStore, isSync bool) error {
				if s.log == nil && (isSync || random.IntN(16) == 0) {
					crashes = append(crashes, s.powerLoss(t, random))
				}
				return nil
			})
			require.NoError(t, tr.close())
			f = crashes[random.IntN(len(crashes))]
			for _, crash := range []files{f, crashes[len(crashes)-1]} {
				require.Equal(t, []uint64{1300, 901}[i], putsIn(t, recovered(t, crash.write(t))))
			}
		}
	}
}

func TestTheLogEndsAtATornOrGarbageTail(t *testing.T) {
	f := crashInCheckpoint(t)
	log := f[currentSegment]
	garbage := make([]byte, 3*pageSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(garbage)
	for name, tail := range map[string][]byte{
		"zeros": make([]byte, pageSize), "ones": bytes.Repeat([]byte{0xff}, 100), "garbage": garbage,
		"a byte": {1},
	} {
		// What is committed after the recovery must not lie behind that tail.
		path := f.with(currentSegment, log, tail).write(t)
		tr, err := open(t.Context(), path, 64)
		require.NoError(t, err, name)
		putRange(t, tr, 1301, 1310)
		require.NoError(t, tr.commit(t.Context()))
		assert.EqualValues(t, 1310, putsIn(t, recovered(t, readFiles(t, path).write(t))), name)
		require.NoError(t, tr.close())
	}

	// A crash as the segment was begun.
	for _, head := range [][]byte{nil, log[:5], make([]byte, len(magic))} {
		assert.EqualValues(t, 900, putsIn(t, recovered(t, f.with(currentSegment, head).write(t))))
	}
	unbegun := maps.Clone(f)
	delete(unbegun, currentSegment)
	assert.EqualValues(t, 900, putsIn(t, recovered(t, unbegun.write(t))))

	// A crash in the record of a split, and just after it.
	records, _, err := readSegment(f.write(t) + currentSegment)
	require.NoError(t, err)
	split := slices.IndexFunc(records, func(r record) bool { return len(r) > 3*pageSize })
	require.Positive(t, split)
	end := len(magic) + len(slices.Concat(records[:split+1]...))
	for _, cut := range [][]byte{log[:end-2*pageSize], log[:end-1], log[:end], slices.Concat(log[:end-pageSize], garbage[:pageSize], log[end:])} {
		assert.EqualValues(t, 900+split, putsIn(t, recovered(t, f.with(currentSegment, cut).write(t))))
	}
}

func TestALogThatCannotBeRedoneIsRefusedAndKept(t *testing.T) {
	f := crashInCheckpoint(t)
	for want, bad := range map[string]files{
		"tree.wal.old is damaged":       f.with(oldSegment, f[oldSegment][:len(f[oldSegment])-1]),
		"not a tree's log of version 1": f.with(currentSegment, []byte("btree log 2\n"), f[currentSegment][len(magic):]),
		"a tree that is gone":           f.with("", []byte{}),
	} {
		path := bad.write(t)
		for range 2 {
			_, err := open(t.Context(), path, 8)
			require.ErrorContains(t, err, want)
		}
		assert.True(t, maps.EqualFunc(bad, readFiles(t, path), bytes.Equal), want)
	}
}

func TestALinkLeadsToTheSameLog(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(crashInCheckpoint(t).write(t), link); err != nil {
		t.Skip(err)
	}
	assert.EqualValues(t, 1300, putsIn(t, recovered(t, link)))
}

func TestTheLogIsBoundedAndGoesAtClose(t *testing.T) {
	path := files{}.write(t)
	tr, err := open(t.Context(), path, 64)
	require.NoError(t, err)
	tr.segmentSize, tr.spread = 16*pageSize, 0
	for i := uint64(1); i <= 2000; i += 50 {
		putRange(t, tr, i, i+49)
		require.NoError(t, tr.commit(t.Context()))
		f := readFiles(t, path)
		require.Less(t, max(len(f[oldSegment]), len(f[currentSegment])), (16+7)*pageSize, "a put logs six images at most")
	}
	assert.Greater(t, tr.log.end, 2*tr.segmentSize)
	require.NoError(t, tr.close())
	names, err := filepath.Glob(path + "*")
	require.NoError(t, err)
	assert.Equal(t, []string{path, path + ".bufmap"}, names)
}

func TestAFailedCheckpointStopsPutsAndKeepsTheLog(t *testing.T) {
	path, broken := files{}.write(t), errors.New("the disk is broken")
	tr, s := openWatched(t, path, 64, func(s *watchedStore, isSync bool) error {
		if s.log != nil && isSync {
			return broken
		}
		return nil
	})
	tr.segmentSize = 8 * pageSize
	var puts uint64
	for ; puts < 5000 && tr.put(t.Context(), keyOf(puts+1), puts+1) == nil; puts++ {
		require.Less(t, tr.log.end, 4*tr.segmentSize)
	}
	require.ErrorIs(t, tr.put(t.Context(), 1, 1), broken)
	require.NoError(t, tr.commit(t.Context()))
	require.Error(t, tr.close())
	assert.Equal(t, puts, putsIn(t, recovered(t, s.powerLoss(t, rand.New(rand.NewPCG(3, 0))).write(t))))
}

func TestNoPageIsWrittenAheadOfAFailedLog(t *testing.T) {
	path := files{}.write(t)
	tr, err := open(t.Context(), path, 64)
	require.NoError(t, err)
	putRange(t, tr, 1, 300)
	require.NoError(t, tr.commit(t.Context()))
	require.NoError(t, tr.log.file.Close())
	putRange(t, tr, 301, 900)
	for range 2 {
		require.ErrorIs(t, tr.commit(t.Context()), os.ErrClosed)
	}
	require.ErrorIs(t, tr.close(), os.ErrClosed)
	assert.Equal(t, make([]byte, pageSize), readFiles(t, path)[""])
	assert.EqualValues(t, 300, putsIn(t, recovered(t, path)))
}

// Every later version must open these samples.
func TestSamples(t *testing.T) {
	squares := map[uint64]uint64{}
	for key := range uint64(300) {
		squares[key] = key * key
	}
	// "fill 300", by the release whose tree had no log.
	assert.Equal(t, squares, recovered(t, readFiles(t, "testdata/unlogged").write(t)))
	// The same tree after a crash, with a put and a split in version 1 of the log.
	for key := uint64(300); key < 400; key++ {
		squares[key] = key * key
	}
	assert.Equal(t, squares, recovered(t, readFiles(t, "testdata/log1").write(t)))
}
