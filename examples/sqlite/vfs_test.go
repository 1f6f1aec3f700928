package sqlite

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var journalModes = []string{"delete", "wal"}

func TestDatabasesAndConnectionsShareASmallPool(t *testing.T) {
	const connections, transfers = 3, 6
	v, dir := register(t, 32), t.TempDir()
	var paths []string
	var conns []*sqlite3.Conn
	for _, mode := range journalModes {
		for _, size := range []int{512, 4096, 65536} {
			path := filepath.Join(dir, fmt.Sprint(mode, size))
			paths = append(paths, path)
			for range connections {
				conns = append(conns, connect(t, pooled, path, fmt.Sprint("page_size=", size), "journal_mode="+mode,
					"synchronous=off", "cache_size=5", "wal_autocheckpoint=20"))
			}
			require.NoError(t, conns[len(conns)-1].Exec(createLedger))
		}
	}
	var wg sync.WaitGroup
	for i, conn := range conns {
		wg.Go(func() {
			for n := range transfers {
				assert.NoError(t, transfer(conn, i+n))
				assert.NoError(t, conn.Exec(`BEGIN IMMEDIATE; UPDATE account SET balance = 1 WHERE id < 50; ROLLBACK`))
				if n == i%transfers {
					assert.NoError(t, conn.Exec("VACUUM"))
				}
				sum, err := query(conn, sumBalances)
				assert.NoError(t, err)
				assert.Equal(t, "0", sum)
			}
			assert.NoError(t, conn.Close())
		})
	}
	wg.Wait()
	assert.Positive(t, v.Stats().Evictions)
	assert.Zero(t, v.Stats().Cached)
	for _, path := range paths {
		assert.Equal(t, strconv.Itoa(connections*transfers), audit(t, path))
	}
}

func TestVacuumShrinksTheFileAndChangesItsPageSize(t *testing.T) {
	register(t, 64)
	path := filepath.Join(t.TempDir(), "db")
	conn := connect(t, pooled, path, "synchronous=off")
	require.NoError(t, conn.Exec(createLedger))
	for n, size := range []int{512, 65536, 1024, 8192, 2048, 4096} {
		require.NoError(t, transfer(conn, n))
		require.NoError(t, conn.Exec(fmt.Sprintf("PRAGMA page_size=%d; VACUUM", size)))
		pages, err := strconv.Atoi(mustQuery(t, conn, "PRAGMA page_count"))
		require.NoError(t, err)
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.EqualValues(t, pages*size, info.Size())
	}
	require.NoError(t, conn.Exec("VACUUM INTO "+sqlite3.Quote(path+"-copy")))
	require.NoError(t, conn.Close())
	assert.Equal(t, "6", audit(t, path))
	assert.Equal(t, "6", audit(t, path+"-copy"))
}

func TestConnectionsShareTheirPages(t *testing.T) {
	v, path := register(t, 256), filepath.Join(t.TempDir(), "db")
	require.NoError(t, connect(t, stock, path).Exec(createLedger))
	reader, err := sqlite3.Open("file:" + path + "?mode=ro&vfs=" + pooled)
	require.NoError(t, err)
	require.Equal(t, "ok", mustQuery(t, reader, "PRAGMA integrity_check"))
	misses := v.Stats().Misses

	writer := connect(t, pooled, path, "mmap_size=1000000")
	require.NoError(t, transfer(writer, 1), "a file that was first opened to read")
	assert.Equal(t, "1", mustQuery(t, reader, countTransfers))
	assert.Equal(t, misses, v.Stats().Misses)
	assert.ErrorContains(t, v.Close(), "db is still open")
	require.NoError(t, reader.Close())
	require.NoError(t, transfer(writer, 2))
}

func TestANewFileOfTheSameNameHasItsOwnPages(t *testing.T) {
	register(t, 256)
	path := filepath.Join(t.TempDir(), "db")
	old := connect(t, pooled, path)
	require.NoError(t, old.Exec(createLedger))
	require.NoError(t, transfer(old, 1))
	require.NoError(t, os.Remove(path))

	conn := connect(t, pooled, path)
	require.NoError(t, conn.Exec(createLedger))
	assert.ErrorIs(t, transfer(old, 2), sqlite3.READONLY_DBMOVED)
	require.NoError(t, conn.Close())
	assert.Equal(t, "0", audit(t, path))
}

// SQLite keeps to its own pages' bounds. This does not, and compares with a slice.
func TestADatabaseActsAsAFile(t *testing.T) {
	for _, frames := range []int{1, 8, 256} {
		v, path := register(t, frames), filepath.Join(t.TempDir(), "db")
		connect(t, pooled, path)
		db, source := v.open[0], rand.NewChaCha8([32]byte{})
		random, want := rand.New(source), []byte{}
		grow := func(size int) { want = append(want, make([]byte, max(size-len(want), 0))...) }
		for range 2000 {
			unit := []int{1, 512, pageSize}[random.IntN(3)]
			off, p := random.IntN(16*pageSize/unit)*unit, make([]byte, (1+random.IntN(3*pageSize/unit))*unit)
			switch op := random.IntN(10); {
			case op == 0:
				require.NoError(t, db.truncate(int64(off)))
				grow(off)
				want = want[:off]
				got, err := os.ReadFile(path)
				require.NoError(t, err)
				require.True(t, bytes.Equal(want, got))
			case op < 5:
				_, _ = source.Read(p)
				_, err := db.writeAt(p, int64(off))
				require.NoError(t, err)
				grow(off + len(p))
				copy(want[off:], p)
			default:
				n, err := db.readAt(p, int64(off))
				require.True(t, bytes.Equal(want[min(off, len(want)):min(off+len(p), len(want))], p[:n]))
				if n < len(p) {
					require.Equal(t, io.EOF, err)
				} else {
					require.NoError(t, err)
				}
			}
		}
	}
}

func TestTheHeaderCanBeReadBesideATruncation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	require.NoError(t, connect(t, stock, path).Exec(createLedger))
	synctest.Test(t, func(t *testing.T) {
		v, resume := register(t, 8), make(chan struct{})
		hooked := hookInto(v)
		connect(t, pooled, path)
		db := v.open[0]
		require.NoError(t, db.drop(0, pageSize))
		hooked.set(func(string, string, int64) error {
			<-resume
			return nil
		})
		read, truncated := make(chan error), make(chan error)
		go func() {
			_, err := db.readAt(make([]byte, 100), 0)
			read <- err
		}()
		synctest.Wait()
		go func() { truncated <- db.truncate(0) }()
		synctest.Wait()
		close(resume)
		assert.Equal(t, io.EOF, <-read)
		assert.NoError(t, <-truncated)
	})
}
