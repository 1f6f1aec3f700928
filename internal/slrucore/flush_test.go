package slrucore

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

var syncOps = []disk.Op{disk.OpSync, disk.OpClose, disk.OpSyncDir}

func TestFlushSyncsFilesThenNewNames(t *testing.T) {
	r := newRig(t, Config{})
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"syncdir"}, r.taken(syncOps...), "for the files of a killed process")
	r.create(0, 1)
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"sync 0000", "close 0000", "syncdir"}, r.taken(syncOps...))
	r.set(0, 2)
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"sync 0000", "close 0000"}, r.taken(syncOps...))
	require.NoError(t, r.Flush())
	assert.Empty(t, r.taken(syncOps...))
}

func TestFlushSyncsWhatEvictionWrote(t *testing.T) {
	r := seeded(t, oneBank(2), 0, 32, 33)
	r.set(0, 7)
	r.get(32)
	r.get(33)
	assert.Equal(t, []string{"write 0000"}, r.taken(disk.OpWrite, disk.OpSync))
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"sync 0000"}, r.taken(disk.OpWrite, disk.OpSync))
}

func TestFlushWritesInOrderOfPages(t *testing.T) {
	r := newRig(t, Config{Buffers: 48})
	for _, page := range []int64{64, 32, 0} { // banks 1, 2 and 0
		r.create(page, 1)
	}
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"create 0000", "create 0001", "create 0002"}, r.taken(disk.OpCreate))
}

func TestDescriptorsAreBoundedAndSyncedBeforeClosing(t *testing.T) {
	const segments = maxOpenFiles + 6
	r := newRig(t, oneBank(2))
	for segment := range int64(segments) {
		r.create(firstPage(segment), 1)
	}
	require.NoError(t, r.Close())
	open, unsynced := 0, map[string]bool{}
	for _, call := range r.taken(disk.OpCreate, disk.OpWrite, disk.OpSync, disk.OpClose) {
		switch op, name, _ := strings.Cut(call, " "); disk.Op(op) {
		case disk.OpCreate:
			open++
			assert.LessOrEqual(t, open, maxOpenFiles)
		case disk.OpClose:
			open--
			assert.False(t, unsynced[name], name)
		default:
			unsynced[name] = disk.Op(op) == disk.OpWrite
		}
	}
	assert.Zero(t, open)
	assert.Len(t, unsynced, segments)

	r = newRig(t, Config{Dir: r.dir})
	for segment := range int64(segments) {
		r.get(firstPage(segment))
	}
	assert.Len(t, r.taken(disk.OpClose), segments-maxOpenFiles)
	require.NoError(t, r.Flush())
	assert.Len(t, r.taken(disk.OpSync), segments, "each inherited file is synced, open or not")
}

func TestDirtyPageSurvivesAFailedWrite(t *testing.T) {
	for name, call := range map[string]func(*rig) error{
		"eviction": func(r *rig) error { return r.peek(2) },
		"Flush":    func(r *rig) error { return r.Flush() },
		"Close":    func(r *rig) error { return r.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			r := seeded(t, oneBank(2), 0, 1, 2)
			r.set(0, 7)
			r.get(1)
			r.fail(disk.OpWrite, disk.Partial{N: 100, Err: disk.ErrNoSpace})
			err := call(r)
			require.ErrorIs(t, err, disk.ErrDiskFull)
			require.ErrorIs(t, err, disk.ErrNoSpace)
			require.NotErrorIs(t, err, disk.ErrSyncFailed)
			assert.ErrorContains(t, err, "page 0")
			assert.EqualValues(t, 7, r.get(0))
			r.heal()
			require.NoError(t, r.Close())
			assert.EqualValues(t, 7, r.onDisk(0))
		})
	}
}

func TestUnwritablePageDoesNotShutItsBank(t *testing.T) {
	r := seeded(t, oneBank(2), 0, 1, 2)
	r.set(0, 7)
	r.get(1)
	r.fail(disk.OpWrite, errInjected)
	require.ErrorIs(t, r.peek(2), errInjected)
	assert.EqualValues(t, 3, r.get(2))
}

func TestFlushSavesWhatItCan(t *testing.T) {
	r := newRig(t, Config{})
	r.create(0, 1)
	r.create(32, 2)
	r.setHook(func(c disk.Call) error {
		if filepath.Base(c.Path) == "0000" {
			return errInjected
		}
		return nil
	})
	require.ErrorIs(t, r.Flush(), errInjected)
	assert.Equal(t, []string{"sync 0001", "close 0001", "syncdir"}, r.taken(syncOps...))
	assert.EqualValues(t, 2, r.onDisk(32))
}

func TestWritesInFlight(t *testing.T) {
	// evicting stalls the write with which a miss evicts page 0.
	evicting := func(t *testing.T) (*rig, func(error)) {
		r := seeded(t, oneBank(2), 0, 1, 2)
		r.set(0, 7)
		r.get(1)
		release := r.stall(disk.OpWrite)
		r.startView(2).blocked()
		return r, release
	}
	bubble(t, "let the page change, and keep the change", func(t *testing.T) {
		r, release := evicting(t)
		r.set(0, 8)
		release(nil)
		assert.EqualValues(t, 7, r.onDisk(0))
		require.NoError(t, r.Flush())
		assert.EqualValues(t, 8, r.onDisk(0))
	})
	for name, outcome := range map[string]error{"hold up Flush": nil, "are redone by Flush if they fail": errInjected} {
		bubble(t, name, func(t *testing.T) {
			r, release := evicting(t)
			flush := start(t, r.Flush)
			flush.blocked()
			release(outcome)
			require.NoError(t, flush.err())
			assert.Equal(t, []string{"sync 0000"}, r.taken(disk.OpSync))
			assert.EqualValues(t, 7, r.onDisk(0))
		})
	}
	bubble(t, "during a sync get a sync of their own", func(t *testing.T) {
		r := seeded(t, oneBank(2), 0, 1, 2)
		r.set(0, 7)
		release := r.stall(disk.OpSync)
		flush := start(t, r.Flush)
		r.set(0, 8)
		r.get(1)
		r.get(2)
		release(nil)
		require.NoError(t, flush.err())
		r.taken()
		require.NoError(t, r.Flush())
		assert.Equal(t, []string{"sync 0000"}, r.taken(disk.OpWrite, disk.OpSync))
	})
}

func TestFailedSyncIsFinal(t *testing.T) {
	for _, op := range []disk.Op{disk.OpSync, disk.OpSyncDir} {
		t.Run(string(op), func(t *testing.T) {
			r := seeded(t, Config{}, 0, 1)
			r.set(0, 7)
			r.fail(op, disk.ErrNoSpace)
			require.ErrorIs(t, r.Flush(), disk.ErrDiskFull)
			r.heal()
			for _, err := range []error{r.Flush(), r.Zero(2), r.Update(0, nil), r.peek(1), r.Truncate(0)} {
				require.ErrorIs(t, err, disk.ErrSyncFailed)
			}
			assert.EqualValues(t, 7, r.get(0))
			require.ErrorIs(t, r.Close(), disk.ErrSyncFailed)
			require.ErrorIs(t, r.Close(), disk.ErrSyncFailed)
			require.ErrorIs(t, r.peek(0), disk.ErrClosed)
		})
	}
}

func TestFlushLearnsOfASyncThatFailedElsewhere(t *testing.T) {
	r := newRig(t, oneBank(2))
	r.fail(disk.OpSync, errInjected)
	var err error
	for segment := int64(0); err == nil && segment < 2*maxOpenFiles; segment++ {
		err = r.Zero(firstPage(segment))
	}
	require.ErrorIs(t, err, disk.ErrSyncFailed)
	r.heal()
	require.ErrorIs(t, r.Flush(), errInjected)
}

func TestFolderThatCannotBeOpenedIsSyncedLater(t *testing.T) {
	if err := (disk.FS{}).SyncDir(filepath.Join(t.TempDir(), "absent")); !strings.HasPrefix(err.Error(), "open ") {
		t.Skip("this system does not open a folder to sync it")
	}
	r := newRig(t, Config{})
	require.NoError(t, os.Remove(r.dir))
	require.ErrorIs(t, r.Flush(), fs.ErrNotExist)
	require.NoError(t, os.Mkdir(r.dir, 0o700))
	r.taken()
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"syncdir"}, r.taken(syncOps...))
}

func TestPagesWrittenOutOfOrder(t *testing.T) {
	r := newRig(t, oneBank(2))
	r.create(5, 6)
	r.create(3, 4)
	r.create(4, 5) // evicts page 5
	assert.EqualValues(t, 6, r.onDisk(5))
	assert.Zero(t, r.onDisk(3), "a crash now leaves the page as Zero made it")
	require.NoError(t, r.Flush())
	for page := int64(3); page <= 5; page++ {
		assert.Equal(t, page+1, r.onDisk(page))
	}
}

func TestInterruptedWriteLeavesNoPartialPage(t *testing.T) {
	r := seeded(t, Config{}, 0)
	r.create(1, 2)
	r.setHook(func(c disk.Call) error {
		if c.Op == disk.OpWrite && c.Len > 1 {
			return disk.Partial{N: PageSize / 2, Err: disk.ErrNoSpace}
		}
		return nil
	})
	require.ErrorIs(t, r.Flush(), disk.ErrDiskFull)
	info, err := os.Stat(filepath.Join(r.dir, "0000"))
	require.NoError(t, err)
	assert.EqualValues(t, 2*PageSize, info.Size())
}

func TestWriteDoesNotHideAPartialPage(t *testing.T) {
	r := seeded(t, Config{}, 0, 1)
	require.NoError(t, os.Truncate(filepath.Join(r.dir, "0000"), PageSize+100))
	r.set(0, 7)
	r.create(2, 3)
	err := r.Flush()
	require.ErrorIs(t, err, disk.ErrShortFile)
	assert.ErrorContains(t, err, "ends 100 bytes into page 1")
	require.ErrorIs(t, r.peek(1), disk.ErrShortFile)
	assert.EqualValues(t, 7, r.onDisk(0))

	require.NoError(t, r.Zero(1))
	require.NoError(t, r.Flush())
	assert.EqualValues(t, 3, r.onDisk(2))
}
