package slru_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/internal/testutil/fdtest"
	"github.com/bufmap/bufmap/slru"
)

func TestASecondWriterIsRefused(t *testing.T) {
	config := build(t, slru.Config{}, 0)
	first := open(t, config)
	_, err := slru.Open(config)
	only(t, err, slru.ErrLocked)
	assert.Equal(t, pattern(0), contents(t, open(t, slru.Config{Dir: config.Dir, ReadOnly: true}), 0))
	require.NoError(t, first.Close())
	_, err = slru.Open(slru.Config{Dir: config.Dir, LongNames: true})
	require.ErrorContains(t, err, "LongNames is true")
	open(t, config) // A refused Open keeps no lock.
}

func TestDotDotFollowsALink(t *testing.T) {
	parent, textual := dirtest.EnterLink(t)
	require.NoError(t, os.Rename(build(t, slru.Config{}, 0).Dir, textual+"/log"))
	open(t, slru.Config{Dir: parent + "/log"})
	_, err := slru.Open(slru.Config{Dir: "../log"})
	only(t, err, slru.ErrLocked)
}

func TestARunningServerIsLeftAlone(t *testing.T) {
	cluster := dirtest.NewCluster(t)
	config := slru.Config{Dir: filepath.Join(cluster.Dir, "pg_multixact", "offsets")}
	early, err := slru.Open(config)
	require.NoError(t, err)
	require.NoError(t, errors.Join(early.Zero(0), early.Flush(), early.Zero(32)))
	before := folder(t, config.Dir)

	cluster.Start()
	only(t, early.Flush(), slru.ErrLocked)
	only(t, early.Truncate(32), slru.ErrLocked)
	absent := filepath.Join(cluster.Dir, "pg_serial")
	_, err = slru.Open(slru.Config{Dir: absent})
	only(t, err, slru.ErrLocked)
	assert.NoDirExists(t, absent)
	contents(t, open(t, slru.Config{Dir: config.Dir, ReadOnly: true}), 0)

	cluster.Stop()
	only(t, early.Close(), slru.ErrLocked) // Its page may be older than the server's.
	assert.Equal(t, before, folder(t, config.Dir))
	require.NoError(t, open(t, config).Zero(32))
}

// unclosed returns a cache whose Close has failed, with page 0 unwritten.
func unclosed(t *testing.T, config slru.Config) *slru.Cache {
	t.Helper()
	cache, err := slru.Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = cache.Close() }) // Leave may skip the test.
	require.NoError(t, cache.Zero(0))
	restore := fdtest.Leave(t, 0)
	err = cache.Close()
	restore()
	require.ErrorIs(t, err, syscall.EMFILE)
	return cache
}

func TestACacheThatWasGivenUpNeverWritesAgain(t *testing.T) {
	config := slru.Config{Dir: t.TempDir()}
	first := unclosed(t, config)
	second := open(t, config)
	require.NoError(t, second.Zero(0))
	require.NoError(t, second.Update(0, func(p []byte) { fill(0, p) }))
	only(t, first.Close(), slru.ErrLocked)
	require.NoError(t, second.Close())
	only(t, first.Close(), slru.ErrLocked)
	assert.Equal(t, pattern(0), contents(t, open(t, config), 0))
}

func TestACacheThatCouldNotCloseMayGoOn(t *testing.T) {
	config := slru.Config{Dir: t.TempDir()}
	cache := unclosed(t, config)
	require.NoError(t, cache.Flush())
	_, err := slru.Open(config)
	only(t, err, slru.ErrLocked)
	require.NoError(t, cache.Close())
	assert.Len(t, folder(t, config.Dir), 1)
	open(t, config)
}

func TestTwoFreeDescriptorsAreEnough(t *testing.T) {
	const segments = 8
	config := slru.Config{Dir: t.TempDir(), Buffers: 4, BankSize: 2}
	fdtest.Leave(t, 2)
	cache := open(t, config)
	var wg sync.WaitGroup
	for segment := range int64(segments) {
		wg.Go(func() {
			for page := segment * slru.SegmentPages; page%slru.SegmentPages < 3; page++ {
				assert.NoError(t, cache.Zero(page))
				assert.NoError(t, cache.Update(page, func(p []byte) { fill(page, p) }))
			}
			assert.NoError(t, cache.Flush())
		})
	}
	wg.Wait()
	require.NoError(t, cache.Close())
	cache = open(t, config)
	for segment := range int64(segments) {
		assert.Equal(t, pattern(segment*slru.SegmentPages), contents(t, cache, segment*slru.SegmentPages))
	}
	require.NoError(t, cache.Truncate(slru.SegmentPages))
}
