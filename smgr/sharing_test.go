package smgr_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/internal/testutil/fdtest"
	"github.com/bufmap/bufmap/internal/testutil/killtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/slru"
	"github.com/bufmap/bufmap/smgr"
)

func TestASecondWriterIsRefused(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1)
	require.NoError(t, r.CloseAll())
	dirs := []string{r.dir}
	if link := filepath.Join(t.TempDir(), "link"); os.Symlink(r.dir, link) == nil {
		dirs = append(dirs, link)
	}
	for _, dir := range dirs {
		_, err := smgr.Open(smgr.Config{Dir: dir})
		require.ErrorIs(t, err, smgr.ErrLocked)
	}
	require.Equal(t, []byte{1}, newRig(t, smgr.Config{Dir: r.dir, ReadOnly: true}).contents(1))
	if runtime.GOOS != "windows" {
		require.NoFileExists(t, filepath.Join(r.dir, dirtest.LockFile))
	}

	r.fill(1, 2)
	r.failOnce(disk.OpSync, errInjected)
	require.ErrorIs(t, r.Close(), smgr.ErrSyncFailed)
	newRig(t, smgr.Config{Dir: r.dir})
	require.ErrorIs(t, r.Close(), smgr.ErrSyncFailed)
	_, err := smgr.Open(smgr.Config{Dir: r.dir})
	require.ErrorIs(t, err, smgr.ErrLocked, "closing again frees nobody else's lock")
}

func TestDotDotFollowsALink(t *testing.T) {
	parent, textual := dirtest.EnterLink(t)
	r := newRig(t, smgr.Config{Dir: parent + "/data"})
	r.fill(1, 7)
	_, err := smgr.Open(smgr.Config{Dir: "../data"})
	require.ErrorIs(t, err, smgr.ErrLocked)
	require.NoError(t, r.Close())

	other := newRig(t, smgr.Config{Dir: textual + "/data"})
	other.fill(1, 8)
	require.Equal(t, []byte{7}, newRig(t, smgr.Config{Dir: "../data"}).contents(1))
}

func TestARunningServerIsLeftAlone(t *testing.T) {
	cluster := dirtest.NewCluster(t)
	early := newRig(t, smgr.Config{Dir: cluster.Dir})
	early.fill(1, 1)
	before := early.files()

	cluster.Start()
	_, err := smgr.Open(smgr.Config{Dir: cluster.Dir})
	require.ErrorIs(t, err, smgr.ErrLocked)
	require.ErrorContains(t, err, "If that file is stale")
	require.ErrorIs(t, early.WritePage(t.Context(), tag(2, 0), pageOf(9)), smgr.ErrLocked)
	require.Equal(t, []byte{1}, newRig(t, smgr.Config{Dir: cluster.Dir, ReadOnly: true}).contents(1))

	cluster.Stop() // What the early store remembers may be older than the server's files.
	for i, err := range everyChange(early, early.handle(1)) {
		require.ErrorIs(t, err, smgr.ErrLocked, "call %d", i)
	}
	require.Equal(t, before, early.files())
	later := early.reopened()
	require.Equal(t, []byte{1}, later.contents(1))
	later.fill(1, 2)
}

func TestLinksIntoARunningServerAreNotWritten(t *testing.T) {
	cluster := dirtest.NewCluster(t)
	server := newRig(t, smgr.Config{Dir: cluster.Dir})
	server.fill(1, 1)
	cluster.Start()
	for name, target := range map[string]string{
		"base": "base", "base/5": "base/5", "base/5/1": "base/5/1", "pg_tblspc/16400/bufmap_1": "base",
	} {
		r, page := newRig(t, smgr.Config{}), tag(1, 0)
		dirtest.Link(t, filepath.Join(cluster.Dir, target), filepath.Join(r.dir, name))
		if strings.HasPrefix(name, "pg_tblspc") {
			page.Tablespace = 16400
		}
		require.ErrorIs(t, r.WritePage(t.Context(), page, pageOf(9)), smgr.ErrLocked, name)
		require.NoError(t, r.WritePage(t.Context(), mapping.Tag{RelFile: mapping.RelFile{Tablespace: smgr.GlobalTablespace}}, pageOf(9)), name)
	}
	require.Equal(t, []byte{1}, server.contents(1))
}

// Windows may keep a deleted file's name for as long as it is open.
func TestAReaderDoesNotStopAForkFromGrowingAgain(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2, 3, 4, 5)
	require.Len(t, newRig(t, smgr.Config{Dir: r.dir, ReadOnly: true}).contents(1), 5)
	require.NoError(t, r.handle(1).Truncate(smgr.MainFork, 2))
	r.write(tag(1, 4), 9)
	require.Equal(t, []byte{1, 2, 0, 0, 9}, r.contents(1))
}

func TestAWriterInAnotherProcessIsRefused(t *testing.T) {
	if child, ok := killtest.AsChild(); ok {
		s, err := smgr.Open(smgr.Config{Dir: child.Dir})
		for {
			child.Ack("opened %t, locked %t", s != nil, errors.Is(err, smgr.ErrLocked))
		}
	}
	r := newRig(t, smgr.Config{})
	cache, err := slru.Open(slru.Config{Dir: r.dir})
	require.NoError(t, err, "an SLRU has other files, and may share the folder")
	require.NoError(t, cache.Close())
	require.Equal(t, "opened false, locked true", killtest.Run(t, r.dir, 0, 1)[0])
	require.NoError(t, r.Close())
	require.Equal(t, "opened true, locked false", killtest.Run(t, r.dir, 0, 1)[0])
	newRig(t, smgr.Config{Dir: r.dir}) // The lock died with the child.
}

func TestTwoFreeDescriptorsAreEnough(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	fdtest.Leave(t, 2)
	r := newRig(t, smgr.Config{Dir: dir})
	var wg sync.WaitGroup
	for n := range uint32(8) {
		wg.Go(func() {
			assert.NoError(t, errors.Join(
				r.WritePages(t.Context(), tag(n, 3), run(1, 2)), r.Sync(t.Context()), r.handle(n+100).Remove(),
				r.ReadPages(t.Context(), tag(n, 3), run(0, 0)), r.handle(n).Truncate(smgr.MainFork, 4)))
		})
	}
	wg.Wait()
	r = r.reopened()
	for n := range uint32(8) {
		require.Equal(t, []byte{0, 0, 0, 1}, r.contents(n))
	}
	require.NoError(t, r.Close())
}

func TestAStoreGivesDescriptorsUpToAnother(t *testing.T) {
	r, dir := newRig(t, smgr.Config{}), t.TempDir()
	fdtest.Leave(t, 2)
	r.fill(1, 1)
	r.fill(2, 2)
	cache, err := slru.Open(slru.Config{Dir: dir})
	require.NoError(t, err)
	require.NoError(t, cache.Zero(0))
	require.NoError(t, cache.Close())
	requireInOrder(t, r.taken(), "sync base/5/1", "close base/5/1")
	require.Equal(t, []byte{1}, r.contents(1))
}

func TestASyncWithoutDescriptorsLosesNothing(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1)
	restore := fdtest.Leave(t, 0)
	err := r.Sync(t.Context())
	restore()
	require.ErrorIs(t, err, syscall.EMFILE)
	require.ErrorIs(t, err, disk.ErrNothingLost)
	requireInOrder(t, r.taken(), "sync base/5/1")
	require.NoError(t, r.Sync(t.Context()))
	require.Equal(t, []string{"syncdir base/5"}, r.taken())
}

func TestAFailureBesideAShortageIsFinal(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1)
	r.setHook(func(c disk.Call) error {
		if c.Op == disk.OpSyncDir {
			r.fill(1, 2)
			r.failOnce(disk.OpSync, errInjected)
			require.Error(t, r.handle(1).Close())
		}
		return nil
	})
	restore := fdtest.Leave(t, 0)
	err := r.Sync(t.Context())
	restore()
	require.ErrorIs(t, err, smgr.ErrSyncFailed)
	require.NotErrorIs(t, err, disk.ErrNothingLost)
}
