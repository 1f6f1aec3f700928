package sqlite

import (
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The names of the two VFSs.
const stock, pooled = "os", "pool"

// register makes a new VFS the pooled one, until the test ends.
func register(tb testing.TB, frames int) *VFS {
	v, err := New(frames)
	require.NoError(tb, err)
	vfs.Register(pooled, v)
	tb.Cleanup(func() {
		vfs.Unregister(pooled)
		assert.NoError(tb, v.Close())
	})
	return v
}

// connect opens a connection that ends with the test, if it has not been closed before.
func connect(tb testing.TB, vfsName, path string, pragmas ...string) *sqlite3.Conn {
	tb.Helper()
	conn, err := sqlite3.Open("file:" + path + "?vfs=" + vfsName + "&_pragma=busy_timeout(60000)")
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, conn.Close()) })
	for _, pragma := range pragmas {
		require.NoError(tb, conn.Exec("PRAGMA "+pragma))
	}
	return conn
}

// query returns the first value of the result.
func query(conn *sqlite3.Conn, sql string) (value string, err error) {
	stmt, _, err := conn.Prepare(sql)
	if err != nil {
		return "", err
	}
	if stmt.Step() {
		value = stmt.ColumnText(0)
	}
	return value, stmt.Close()
}

func mustQuery(tb testing.TB, conn *sqlite3.Conn, sql string) string {
	tb.Helper()
	value, err := query(conn, sql)
	require.NoError(tb, err)
	return value
}

// A ledger is a database whose balances add up to zero, and which counts its transfers.
const (
	createLedger = `BEGIN;
		CREATE TABLE account (id INTEGER PRIMARY KEY, balance, note);
		CREATE INDEX by_balance ON account (balance);
		CREATE TABLE transfers (n);
		INSERT INTO transfers VALUES (0);
		INSERT INTO account SELECT value, 0, randomblob(700) FROM generate_series(0, 199);
		COMMIT`
	countTransfers = `SELECT n FROM transfers`
	sumBalances    = `SELECT sum(balance) FROM account`
)

// transfer moves money between two tenths of the accounts. Their notes change size, so
// pages are split and freed.
func transfer(conn *sqlite3.Conn, n int) error {
	return conn.Exec(fmt.Sprintf(`BEGIN IMMEDIATE;
		UPDATE account SET balance = balance + %[1]d, note = randomblob(%[1]d * 977 %% 3000) WHERE id %% 10 = %[1]d %% 10;
		UPDATE account SET balance = balance - %[1]d, note = NULL WHERE id %% 10 = (%[1]d + 3) %% 10;
		UPDATE transfers SET n = n + 1;
		COMMIT`, n))
}

// audit checks a ledger through the stock VFS, and returns its number of transfers.
func audit(t *testing.T, path string) string {
	t.Helper()
	conn := connect(t, stock, path)
	require.Equal(t, "ok", mustQuery(t, conn, "PRAGMA integrity_check"))
	require.Equal(t, "0", mustQuery(t, conn, sumBalances))
	transfers := mustQuery(t, conn, countTransfers)
	require.NoError(t, conn.Close())
	return transfers
}

// A hookedVFS goes beneath the pool. Before each use of a file it calls its hook, which
// may refuse. The file is named without its folder.
type hookedVFS struct {
	vfs.VFS
	hook atomic.Pointer[hook]
}

type hook func(op, file string, end int64) error

func hookInto(v *VFS) *hookedVFS {
	h := &hookedVFS{VFS: v.VFS}
	h.set(nil)
	v.VFS = h
	return h
}

func (h *hookedVFS) set(f hook) { h.hook.Store(&f) }

func (h *hookedVFS) call(op, path string, end int64) error {
	if f := *h.hook.Load(); f != nil {
		return f(op, filepath.Base(path), end)
	}
	return nil
}

func (h *hookedVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := vfsutil.WrapOpenFilename(h.VFS, name, flags)
	return &hookedFile{file, h, name.String()}, flags, err
}

func (h *hookedVFS) Delete(path string, syncDir bool) error {
	if err := h.call("delete", path, 0); err != nil {
		return err
	}
	return h.VFS.Delete(path, syncDir)
}

type hookedFile struct {
	vfs.File
	vfs  *hookedVFS
	path string
}

func (f *hookedFile) SharedMemory() vfs.SharedMemory { return vfsutil.WrapSharedMemory(f.File) }

func (f *hookedFile) ReadAt(p []byte, off int64) (int, error) {
	if err := f.vfs.call("read", f.path, off+int64(len(p))); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, off)
}

func (f *hookedFile) WriteAt(p []byte, off int64) (int, error) {
	if err := f.vfs.call("write", f.path, off+int64(len(p))); err != nil {
		return 0, err
	}
	return f.File.WriteAt(p, off)
}

func (f *hookedFile) Truncate(size int64) error {
	if err := f.vfs.call("truncate", f.path, size); err != nil {
		return err
	}
	return f.File.Truncate(size)
}

func (f *hookedFile) Sync(flags vfs.SyncFlag) error {
	if err := f.vfs.call("sync", f.path, 0); err != nil {
		return err
	}
	return f.File.Sync(flags)
}
