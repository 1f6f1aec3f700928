package main

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/pagefile"
)

const (
	currentSegment = ".wal"
	oldSegment     = ".wal.old"
)

// files are the contents of a tree's files, by what follows the tree's path.
type files map[string][]byte

func readFiles(t *testing.T, path string) files {
	f := files{}
	for _, suffix := range []string{"", ".bufmap", oldSegment, currentSegment} {
		if data, err := os.ReadFile(path + suffix); !errors.Is(err, fs.ErrNotExist) {
			assert.NoError(t, err)
			f[suffix] = data
		}
	}
	return f
}

func (f files) with(suffix string, parts ...[]byte) files {
	f = maps.Clone(f)
	f[suffix] = slices.Concat(parts...)
	return f
}

// write puts the files in a new folder, and returns the tree's path.
func (f files) write(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "tree")
	for suffix, data := range f {
		require.NoError(t, os.WriteFile(path+suffix, data, 0o600))
	}
	return path
}

// recovered opens a tree, checks its shape, and returns its entries.
func recovered(t *testing.T, path string) map[uint64]uint64 {
	tr, err := open(t.Context(), path, 64)
	require.NoError(t, err)
	checkShape(t, tr)
	entries := entriesOf(t, tr, 0, math.MaxUint64)
	require.NoError(t, tr.close())
	return entries
}

// checkShape fails if a split is half made. The nodes of each level, from left to
// right, must be the children of the level above, and each page must be one of them.
func checkShape(t *testing.T, tr *tree) {
	type child struct{ lowest, number uint64 }
	var reached uint64
	for level := []child{{0, root}}; len(level) > 0; {
		var below []child
		for i, c := range level {
			n := make(node, pageSize)
			require.NoError(t, tr.pool.View(t.Context(), c.number, func(page []byte) error {
				copy(n, page)
				return nil
			}))
			var next child
			if i+1 < len(level) {
				next = level[i+1]
				require.Less(t, n.key(n.count()-1), next.lowest)
			}
			require.Equal(t, next, child{n.field(fenceAt), n.field(rightAt)}, "the neighbour of page %d", c.number)
			require.GreaterOrEqual(t, n.key(0), c.lowest)
			for j := 0; !n.isLeaf() && j < n.count(); j++ {
				below = append(below, child{n.key(j), n.value(j)})
			}
			reached++
		}
		level = below
	}
	require.Equal(t, tr.pages, reached)
}

// Put number i, counted from 1, has the key keyOf(i) and the value i. Keys come
// again after 3,001 puts.
func keyOf(i uint64) uint64 { return i * 1237 % 3001 }

func putRange(t *testing.T, tr *tree, first, last uint64) {
	for i := first; i <= last; i++ {
		require.NoError(t, tr.put(t.Context(), keyOf(i), i))
	}
}

// putsIn checks that the entries are those of the first n puts, and returns n.
func putsIn(t *testing.T, entries map[uint64]uint64) (n uint64) {
	for _, value := range entries {
		n = max(n, value)
	}
	want := map[uint64]uint64{}
	for i := uint64(1); i <= n; i++ {
		want[keyOf(i)] = i
	}
	require.True(t, maps.Equal(want, entries), "the entries are not those of the first %d puts", n)
	return n
}

// A watchedStore takes one write or sync at a time, and knows which pages a loss of
// power could tear.
type watchedStore struct {
	*pagefile.Store
	path string

	mu       sync.Mutex
	log      *wal              // nil during recovery
	unsynced map[uint64][]byte // what each page held at the last sync
	// at is called with mu held after each write and before each sync, and may fail it.
	at func(s *watchedStore, isSync bool) error
}

// openWatched is open, with a watchedStore between the pool and the file.
func openWatched(t *testing.T, path string, frames int, at func(s *watchedStore, isSync bool) error) (*tree, *watchedStore) {
	file, err := pagefile.Open(pagefile.Config{Path: path, PageSize: pageSize, Checksums: true})
	require.NoError(t, err)
	s := &watchedStore{Store: file, path: path, unsynced: map[uint64][]byte{}, at: at}
	tr := &tree{file: file, segmentSize: math.MaxUint64}
	tr.pool, err = bufpool.New(bufpool.Config[uint64]{
		Frames: frames, Store: s, Runs: s, FlushLog: tr.log.flush, DurableLSN: tr.log.durable.Load, WaitForFrame: true,
	})
	require.NoError(t, err)
	require.NoError(t, tr.start(t.Context(), path))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = &tr.log
	return tr, s
}

func (s *watchedStore) WritePage(ctx context.Context, number uint64, page []byte) error {
	return s.WritePages(ctx, number, [][]byte{page})
}

func (s *watchedStore) WritePages(ctx context.Context, first uint64, pages [][]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for number := first; number < first+uint64(len(pages)); number++ {
		if s.unsynced[number] == nil {
			s.unsynced[number] = make([]byte, pageSize)
			_ = s.ReadPage(ctx, number, s.unsynced[number]) // It may be torn, or past the end.
		}
	}
	if err := s.Store.WritePages(ctx, first, pages); err != nil {
		return err
	}
	return s.at(s, false)
}

func (s *watchedStore) Sync(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.at(s, true); err != nil {
		return err
	}
	clear(s.unsynced)
	return s.Store.Sync(ctx)
}

// powerLoss returns files that a loss of power could leave now. Each unsynced page is
// old, new or torn, and the log ends at its last sync or after. The caller holds mu.
func (s *watchedStore) powerLoss(t *testing.T, random *rand.Rand) files {
	if s.log != nil {
		s.log.mu.Lock()
		defer s.log.mu.Unlock()
	}
	f := readFiles(t, s.path)
	if s.log != nil {
		synced := len(magic) + int(s.log.durable.Load()-s.log.start)
		f[currentSegment] = f[currentSegment][:synced+random.IntN(2)*random.IntN(len(f[currentSegment])-synced+1)]
	}
	for _, number := range slices.Sorted(maps.Keys(s.unsynced)) {
		written := []int{0, 512, 2048, pageSize}[random.IntN(4)]
		copy(f[""][int(number)*pageSize+written:], s.unsynced[number][written:])
	}
	return f
}
