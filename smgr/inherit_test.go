package smgr_test

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/smgr"
)

// heir returns a store that finds relation 1 in three segments and relation 2 in
// one. It cannot tell whether their writer synced them or was killed.
func heir(t *testing.T, c smgr.Config) *rig {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	r.fill(2, 1)
	require.NoError(t, r.Close())
	c.Dir = r.dir
	return newRig(t, c)
}

func (r *rig) read(relation, block uint32) {
	r.t.Helper()
	require.NoError(r.t, r.ReadPage(r.t.Context(), tag(relation, block), pageOf(0)))
}

// syncs returns the syncs among the calls taken.
func (r *rig) syncs() []string {
	return slices.DeleteFunc(r.taken(), func(call string) bool { return !strings.HasPrefix(call, "sync") })
}

// A replay skips a record whose effect it can see, and then trusts Sync.
func TestSyncCoversWhatWasSeenOfAnEarlierProcess(t *testing.T) {
	for name, c := range map[string]struct {
		look func(*rig)
		want []string
	}{
		"a page": {func(r *rig) { r.read(1, 0) }, []string{"sync base/5/1", "sync base/5/1.2"}},
		"a size": {func(r *rig) {
			_, err := r.handle(1).Size(smgr.MainFork)
			require.NoError(r.t, err)
		}, []string{"sync base/5/1.2"}},
		"a removal": {func(r *rig) { require.Nil(r.t, r.contents(3)) }, nil},
		"a page of a file since closed": {func(r *rig) {
			r.read(2, 0)
			require.NoError(r.t, r.handle(2).Close())
		}, []string{"sync base/5/2"}},
		"a page since written": {func(r *rig) {
			r.read(2, 0)
			r.fill(2, 2)
		}, []string{"sync base/5/2"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := heir(t, smgr.Config{MaxOpenFiles: 1})
			c.look(r)
			require.Empty(t, r.syncs(), "a read waits for no sync")
			require.NoError(t, r.Sync(t.Context()))
			require.ElementsMatch(t, append(c.want, "syncdir base/5", "syncdir base"), r.syncs())

			require.NoError(t, r.CloseAll())
			r.contents(3)
			if slices.Contains(c.want, "sync base/5/2") {
				r.contents(2)
			}
			require.NoError(t, r.Sync(t.Context()))
			require.Empty(t, r.syncs(), "once is enough")
		})
	}
}

func TestNothingIsInheritedFrom(t *testing.T) {
	t.Run("a folder that is not there", func(t *testing.T) {
		r := newRig(t, smgr.Config{})
		require.Nil(t, r.contents(1))
		require.NoError(t, r.Close())
		require.Empty(t, r.syncs())
	})
	t.Run("a store that is ReadOnly", func(t *testing.T) {
		r := heir(t, smgr.Config{ReadOnly: true})
		r.contents(1)
		require.NoError(t, r.Close())
		require.Empty(t, r.syncs())
	})
	t.Run("a file since removed", func(t *testing.T) {
		r := heir(t, smgr.Config{})
		r.contents(1)
		require.NoError(t, r.handle(1).Remove())
		r.taken()
		require.NoError(t, r.Close())
		require.Empty(t, r.taken())
	})
}

func TestFaultsWhileSyncingAnInheritedFile(t *testing.T) {
	for name, c := range map[string]struct {
		op          disk.Op
		fault       error
		first, next error
	}{
		"a failed open is tried again":      {disk.OpOpen, errInjected, errInjected, nil},
		"a file that nobody may write":      {disk.OpOpen, fs.ErrPermission, nil, nil},
		"a failed sync is final, as always": {disk.OpSync, errInjected, smgr.ErrSyncFailed, smgr.ErrSyncFailed},
	} {
		t.Run(name, func(t *testing.T) {
			r := heir(t, smgr.Config{})
			r.read(2, 0)
			require.NoError(t, r.handle(2).Close())
			r.failOnce(c.op, c.fault)
			err := r.Sync(t.Context())
			require.ErrorIs(t, err, c.first)
			require.Equal(t, c.first != nil && c.next == nil, errors.Is(err, disk.ErrNothingLost))
			require.ErrorIs(t, r.Sync(t.Context()), c.next)
			require.Equal(t, c.first != nil, slices.Contains(r.syncs(), "sync base/5/2"))
		})
	}
}

// The file's relation is closed before the first sync, and opened again during it.
func TestAnInheritedFileHasOneSyncAtATime(t *testing.T) {
	r := heir(t, smgr.Config{})
	r.read(2, 0)
	h := r.handle(2)
	require.NoError(t, h.Close())
	reached, result := r.stallOnce(disk.OpSync)
	first := async(func() error { return r.Sync(t.Context()) })
	select {
	case <-reached:
	case err := <-first:
		t.Fatalf("Sync returned %v and left the file alone", err)
	}
	r.fill(2, 2)
	second := async(h.Close)
	yield()
	result <- errInjected
	require.ErrorIs(t, <-first, smgr.ErrSyncFailed)
	require.ErrorIs(t, <-second, smgr.ErrSyncFailed)
}

func TestOpenSyncsTheNameOfAnInheritedFormatFile(t *testing.T) {
	dir := t.TempDir()
	failAtRoot := func(c disk.Call) error {
		if c.Op == disk.OpSyncDir && c.Path == dir {
			return errInjected
		}
		return nil
	}
	for range 2 { // The first leaves the file, as a kill would.
		_, err := smgr.OpenHooked(smgr.Config{Dir: dir}, failAtRoot)
		require.ErrorIs(t, err, errInjected)
		require.Len(t, dirtest.Names(t, dir), 1)
	}
}
