package smgr_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/smgr"
)

func (r *rig) segmentPath(name string) string { return filepath.Join(r.dir, "base", "5", name) }

func TestShortRead(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2, 3)
	require.NoError(t, os.Truncate(r.segmentPath("1"), 2*pageSize+10))
	for range 2 { // behind the store's back, then as found after a crash
		err := r.ReadPage(t.Context(), tag(1, 2), pageOf(0))
		require.ErrorIs(t, err, smgr.ErrShortFile)
		require.ErrorContains(t, err, "has 10 of the page's 64 bytes")
		r = r.reopened()
	}
	size, err := r.handle(1).Size(smgr.MainFork)
	require.NoError(t, err)
	require.EqualValues(t, 2, size)
}

func TestDiskFull(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2, 3)
	before := r.files()

	r.failOnce(disk.OpWrite, disk.Partial{N: 10, Err: disk.ErrNoSpace})
	err := r.WritePage(t.Context(), tag(1, 9), pageOf(9))
	require.ErrorIs(t, err, smgr.ErrDiskFull)
	require.ErrorIs(t, err, disk.ErrNoSpace)
	require.ErrorContains(t, err, r.segmentPath("1.2"))
	require.Equal(t, before, r.files())

	r.failOnce(disk.OpCreate, disk.ErrNoSpace)
	_, err = r.handle(1).Extend(smgr.MainFork, 3)
	require.ErrorIs(t, err, smgr.ErrDiskFull)
	require.Equal(t, before, r.files())

	r.write(tag(1, 4), 5)
	require.Equal(t, []byte{1, 2, 3, 0, 5}, r.reopened().contents(1))
}

func TestSegmentsThatPostgreSQLEmptied(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2)
	for _, name := range []string{"1.1", "1.2", "1.3"} {
		require.NoError(t, os.WriteFile(r.segmentPath(name), nil, 0o600))
	}
	r = r.reopened()
	r.write(tag(1, 4), 5)
	require.Equal(t, []byte{1, 2, 0, 0, 5}, r.contents(1))
	require.NoError(t, r.handle(1).Truncate(smgr.MainFork, 1))
	require.Equal(t, map[string]int64{"base/5/1": pageSize}, r.files())
}

func TestADamagedForkIsLeftAlone(t *testing.T) {
	for message, length := range map[string]int64{"a segment before it has under": pageSize, "a segment at most": segmentBytes + 1} {
		r := newRig(t, smgr.Config{})
		r.fill(1, 1, 2, 3, 4, 5)
		require.NoError(t, r.CloseAll())
		require.NoError(t, os.Truncate(r.segmentPath("1"), length))
		before := r.files()
		require.ErrorContains(t, r.ReadPage(t.Context(), tag(1, 0), pageOf(0)), message)
		require.ErrorContains(t, r.WritePage(t.Context(), tag(1, 4), pageOf(0)), message)
		require.Equal(t, before, r.files())
		require.NoError(t, r.handle(1).Remove())
		require.Empty(t, r.files())
	}
}

func TestSyncCoversFilesAndTheirNames(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1)
	r.fill(2, 2)
	requireInOrder(t, r.taken(), "mkdir base", "syncdir .", "mkdir base/5", "syncdir base", "create base/5/1")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, r.Sync(cancelled), context.Canceled)
	require.NoError(t, r.Sync(t.Context()))
	require.Equal(t, []string{"sync base/5/1", "sync base/5/2", "syncdir base/5"}, r.taken())

	r.fill(2, 3)
	require.NoError(t, r.Sync(t.Context()))
	require.NoError(t, r.Sync(t.Context()))
	require.Equal(t, []string{"write base/5/2", "sync base/5/2"}, r.taken(), "only what changed is synced")

	r = r.reopened()
	r.fill(1, 4)
	require.NoError(t, r.Sync(t.Context()))
	requireInOrder(t, r.taken(), "sync base/5/1", "syncdir base/5", "syncdir base") // the last process may not have
}

func TestAFailedSyncIsFinal(t *testing.T) {
	for name, c := range map[string]struct {
		op      disk.Op
		trigger func(*rig) error
	}{
		"of a file":                   {disk.OpSync, func(r *rig) error { return r.Sync(t.Context()) }},
		"of a folder":                 {disk.OpSyncDir, func(r *rig) error { return r.Sync(t.Context()) }},
		"of a file closed for room":   {disk.OpSync, func(r *rig) error { return r.WritePage(t.Context(), tag(2, 0), pageOf(2)) }},
		"of a segment that is full":   {disk.OpSync, func(r *rig) error { return r.WritePage(t.Context(), tag(1, 4), pageOf(2)) }},
		"of a relation that closes":   {disk.OpSync, func(r *rig) error { return r.handle(1).Close() }},
		"of a relation that is cut":   {disk.OpSync, func(r *rig) error { return r.handle(1).Truncate(smgr.MainFork, 0) }},
		"of a relation that has gone": {disk.OpSyncDir, func(r *rig) error { return r.handle(1).Remove() }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, smgr.Config{MaxOpenFiles: 1})
			h := r.handle(1)
			r.fill(1, 1)
			r.failOnce(c.op, errInjected)
			for i, err := range append([]error{c.trigger(r)}, append(everyCall(r, h), r.CloseAll(), r.Close(), r.Close())...) {
				require.ErrorIs(t, err, smgr.ErrSyncFailed, "call %d", i)
				require.ErrorIs(t, err, errInjected, "call %d", i)
				require.NotErrorIs(t, err, disk.ErrNothingLost, "call %d", i)
			}
		})
	}
}

func TestAFailedOpenCanBeRetried(t *testing.T) {
	r := newRig(t, smgr.Config{MaxOpenFiles: 1})
	for _, op := range []disk.Op{disk.OpMkdir, disk.OpCreate} {
		r.failOnce(op, errInjected)
		require.ErrorIs(t, r.WritePage(t.Context(), tag(1, 0), pageOf(1)), errInjected)
	}
	r.fill(1, 1)
	require.NoError(t, r.CloseAll())
	for _, op := range []disk.Op{disk.OpOpen, disk.OpRead} {
		r.failOnce(op, errInjected)
		require.ErrorIs(t, r.ReadPage(t.Context(), tag(1, 0), pageOf(0)), errInjected)
	}
	require.Equal(t, []byte{1}, r.contents(1), "the one descriptor is still there to use")
}

func TestTheBoundClosesCleanFilesFirstAndSyncsDirtyOnes(t *testing.T) {
	r := newRig(t, smgr.Config{MaxOpenFiles: 2})
	for n := range uint32(3) {
		r.fill(n, 1)
	}
	require.NoError(t, r.CloseAll())
	r.taken()

	r.fill(0, 2)
	r.contents(1)
	r.fill(2, 2)
	r.contents(1)
	require.Equal(t, []string{
		"open base/5/0", "write base/5/0",
		"open base/5/1", "read base/5/1",
		"close base/5/1", "open base/5/2", "write base/5/2",
		"sync base/5/0", "close base/5/0", "open base/5/1", "read base/5/1",
	}, r.taken())
}

// The kernel tells one sync of a lost write, and lets the next succeed.
func TestSyncSharesTheFailureOfASyncInFlight(t *testing.T) {
	for name, other := range map[string]func(*rig) error{
		"another Sync": func(r *rig) error { return r.Sync(t.Context()) },
		"an eviction":  func(r *rig) error { return r.WritePage(t.Context(), tag(2, 0), pageOf(2)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, smgr.Config{MaxOpenFiles: 1})
			r.fill(1, 1)
			require.NoError(t, r.Sync(t.Context()))
			r.fill(1, 2)
			reached, result := r.stallOnce(disk.OpSync)
			first := async(func() error { return other(r) })
			<-reached
			second := async(func() error { return r.Sync(t.Context()) })
			yield()
			result <- errInjected
			require.ErrorIs(t, <-first, smgr.ErrSyncFailed)
			require.ErrorIs(t, <-second, smgr.ErrSyncFailed)
		})
	}
}

func TestAWriteDuringASyncIsSyncedAgain(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1)
	reached, result := r.stallOnce(disk.OpSync)
	done := async(func() error { return r.Sync(t.Context()) })
	<-reached
	r.fill(1, 2)
	result <- nil
	require.NoError(t, <-done)
	r.taken()
	require.NoError(t, r.Sync(t.Context()))
	require.Equal(t, []string{"sync base/5/1"}, r.taken())
}

func TestAStalledReadHoldsUpOnlyWhatWouldCloseItsFile(t *testing.T) {
	r := newRig(t, smgr.Config{MaxOpenFiles: 2})
	r.fill(1, 1, 2)
	h, page := r.handle(1), pageOf(0)
	reached, result := r.stallOnce(disk.OpRead)
	read := async(func() error { return r.ReadPage(t.Context(), tag(1, 0), page) })
	<-reached
	r.write(tag(1, 1), 3)
	r.fill(2, 4)
	r.fill(3, 5)
	require.NoError(t, r.Sync(t.Context()))

	removed := async(h.Remove)
	yield()
	result <- nil
	require.NoError(t, <-read)
	require.Equal(t, pageOf(1), page)
	require.NoError(t, <-removed)
	r.fill(1, 6)
	require.Equal(t, []byte{6}, r.contents(1))
}

func TestSyncCoversTheSizeThatAFailedTruncateLeft(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2, 3, 4, 5)
	require.NoError(t, r.Sync(t.Context()))
	r.failOnce(disk.OpRemove, errInjected)
	require.ErrorIs(t, r.handle(1).Truncate(smgr.MainFork, 1), errInjected)
	require.Equal(t, []byte{1, 2, 3, 4}, r.contents(1))
	require.NoError(t, r.Sync(t.Context()))
	requireInOrder(t, r.taken(), "truncate base/5/1.1", "sync base/5/1.1")
}
