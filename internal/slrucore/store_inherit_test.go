package slrucore

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

// heir returns a cache over three files that nobody has synced, as a killed
// process leaves them.
func heir(t *testing.T, c Config) *rig {
	c.Dir = t.TempDir()
	for segment := range int64(3) {
		require.NoError(t, os.WriteFile(filepath.Join(c.Dir, shortNames.name(segment)), make([]byte, PageSize), 0o600))
	}
	return newRig(t, c)
}

// A replay that finds its change on the page does not make it again, and takes
// the next Flush as leave to discard its log.
func TestFlushSyncsInheritedFilesThatWereRead(t *testing.T) {
	r := heir(t, Config{})
	r.get(0)
	r.set(32, 7)
	require.NoError(t, r.Flush())
	assert.ElementsMatch(t, []string{"sync 0000", "sync 0001"}, r.taken(disk.OpSync))
	r.get(64)
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"sync 0002"}, r.taken(disk.OpSync))
	require.NoError(t, r.Close())
	assert.Empty(t, r.taken(disk.OpSync), "once is enough")

	r = heir(t, Config{ReadOnly: true})
	r.get(0)
	require.NoError(t, r.Close())
	assert.Empty(t, r.taken(disk.OpSync))
}

func TestInheritedFileThatCannotBeSynced(t *testing.T) {
	failing := func(op disk.Op, err error) *rig {
		r := heir(t, Config{})
		r.get(0)
		r.fail(op, err)
		return r
	}
	r := failing(disk.OpOpen, errInjected)
	require.ErrorIs(t, r.Flush(), errInjected)
	r.heal()
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"sync 0000"}, r.taken(disk.OpSync), "it is tried again")

	require.ErrorIs(t, failing(disk.OpSync, errInjected).Flush(), disk.ErrSyncFailed)
	require.NoError(t, failing(disk.OpOpen, fs.ErrPermission).Flush())
	require.NoError(t, failing(disk.OpOpen, fs.ErrNotExist).Flush())
}
