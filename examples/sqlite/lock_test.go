package sqlite

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const impatient = "busy_timeout=0"

// eachMode runs a test on a new ledger in each journal mode. Nobody has it open.
func eachMode(t *testing.T, test func(t *testing.T, v *VFS, path string)) {
	for _, mode := range journalModes {
		t.Run(mode, func(t *testing.T) {
			v, path := register(t, 256), filepath.Join(t.TempDir(), "db")
			conn := connect(t, stock, path, "journal_mode="+mode)
			require.NoError(t, conn.Exec(createLedger))
			require.NoError(t, conn.Close())
			test(t, v, path)
		})
	}
}

func TestOthersAreLockedOutUntilTheLastConnectionCloses(t *testing.T) {
	eachMode(t, func(t *testing.T, _ *VFS, path string) {
		other := connect(t, stock, path, impatient)
		first, second := connect(t, pooled, path), connect(t, pooled, path)
		assert.ErrorIs(t, transfer(other, 1), sqlite3.BUSY, "before any statement")
		require.NoError(t, transfer(first, 1))
		require.NoError(t, first.Close())
		_, err := os.ReadFile(path) // To close a descriptor would drop a POSIX lock.
		require.NoError(t, err)
		assert.ErrorIs(t, transfer(other, 2), sqlite3.BUSY)
		assert.ErrorIs(t, other.Exec(countTransfers), sqlite3.BUSY)

		require.NoError(t, transfer(second, 2))
		require.NoError(t, second.Close())
		require.NoError(t, transfer(other, 3))
		assert.Equal(t, "3", audit(t, path))
	})
}

func TestAnotherProcessIsLockedOut(t *testing.T) {
	const variable = "BUFMAP_TEST_LOCKED_DATABASE"
	if path := os.Getenv(variable); path != "" {
		register(t, 8)
		for _, vfsName := range []string{stock, pooled} {
			assert.ErrorIs(t, transfer(connect(t, vfsName, path, impatient), 1), sqlite3.BUSY)
		}
		return
	}
	name := t.Name()
	eachMode(t, func(t *testing.T, _ *VFS, path string) {
		require.NoError(t, transfer(connect(t, pooled, path), 1))
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+name+"$")
		child.Env = append(os.Environ(), variable+"="+path)
		out, err := child.CombinedOutput()
		assert.NoError(t, err, "%s", out)
	})
}

func TestADatabaseThatAnotherIsUsing(t *testing.T) {
	eachMode(t, func(t *testing.T, v *VFS, path string) {
		other := connect(t, stock, path)
		require.NoError(t, other.Exec("BEGIN;"+countTransfers))
		conn := connect(t, pooled, path, impatient)
		assert.ErrorIs(t, transfer(conn, 1), sqlite3.BUSY)
		assert.Zero(t, v.Stats().Cached)

		require.NoError(t, other.Exec("UPDATE account SET note = zeroblob(2000); COMMIT"), "the file grows")
		require.NoError(t, transfer(other, 1))
		require.NoError(t, conn.BusyHandler(func(context.Context, int) bool { return assert.NoError(t, other.Close()) }))
		require.NoError(t, transfer(conn, 2))
		require.NoError(t, conn.Close())
		assert.Equal(t, "2", audit(t, path))
	})
}

// A readOnlyVFS refuses to open a database for writing, as the system would.
type readOnlyVFS struct{ vfs.VFS }

func (r readOnlyVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if flags&vfs.OPEN_MAIN_DB != 0 && flags&vfs.OPEN_READWRITE != 0 {
		return nil, flags, fs.ErrPermission
	}
	return vfsutil.WrapOpenFilename(r.VFS, name, flags)
}

func TestAReadOnlyFileShowsAnothersCommits(t *testing.T) {
	eachMode(t, func(t *testing.T, v *VFS, path string) {
		v.VFS = readOnlyVFS{v.VFS}
		reader, err := sqlite3.Open("file:" + path + "?mode=ro&vfs=" + pooled)
		require.NoError(t, err)
		assert.Equal(t, "0", mustQuery(t, reader, countTransfers))
		writer := connect(t, stock, path)
		require.NoError(t, transfer(writer, 1))
		require.NoError(t, writer.Exec("PRAGMA wal_checkpoint(truncate)"))
		assert.Equal(t, "1", mustQuery(t, reader, countTransfers))
		assert.NoError(t, reader.Close())
	})
}

func TestLocksAmongConnections(t *testing.T) {
	const none, shared, reserved, exclusive = vfs.LOCK_NONE, vfs.LOCK_SHARED, vfs.LOCK_RESERVED, vfs.LOCK_EXCLUSIVE
	db := &database{}
	db.locked.Store(true)
	a, b, c := &handle{db: db}, &handle{db: db}, &handle{db: db}
	for i, step := range []struct {
		call     func(vfs.LockLevel) error
		level    vfs.LockLevel
		want     error
		reserved bool
	}{
		{a.Lock, shared, nil, false},
		{b.Lock, shared, nil, false},
		{a.Lock, exclusive, sqlite3.BUSY, false}, // as to roll a journal back
		{a.Lock, reserved, nil, true},
		{b.Lock, reserved, sqlite3.BUSY, true},
		{c.Lock, shared, nil, true},
		{c.Unlock, none, nil, true},
		{a.Lock, exclusive, sqlite3.BUSY, true},
		{c.Lock, shared, sqlite3.BUSY, true},
		{b.Unlock, none, nil, true},
		{a.Lock, exclusive, nil, true},
		{b.Lock, shared, sqlite3.BUSY, true},
		{a.Unlock, shared, nil, false},
		{b.Lock, shared, nil, false},
		{a.Unlock, none, nil, false},
		{b.Lock, exclusive, nil, true},
	} {
		require.Equal(t, step.want, step.call(step.level), "step %d", i)
		isReserved, err := c.CheckReservedLock()
		require.NoError(t, err)
		require.Equal(t, step.reserved, isReserved, "step %d", i)
	}
}
