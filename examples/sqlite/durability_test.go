package sqlite

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/killtest"
)

func TestAKillLosesNoCommit(t *testing.T) {
	ledgers := [][]string{
		{"page_size=4096", "journal_mode=delete", "synchronous=off"},
		{"page_size=1024", "journal_mode=truncate", "synchronous=full"},
		{"page_size=1024", "journal_mode=wal", "synchronous=off"},
		{"page_size=16384", "journal_mode=wal", "synchronous=normal"},
	}
	if child, ok := killtest.AsChild(); ok {
		register(t, 256)
		for i, pragmas := range ledgers {
			conn := connect(t, pooled, filepath.Join(child.Dir, strconv.Itoa(i)), append(pragmas, "cache_size=5", "wal_autocheckpoint=20")...)
			go func() {
				for n := int(child.Seed); ; n++ {
					err := transfer(conn, n)
					count, queryErr := query(conn, countTransfers)
					if err = errors.Join(err, queryErr); err == nil {
						child.Ack("%d %s", i, count)
					}
					if err == nil && n%4 == 0 {
						err = conn.Exec("VACUUM")
					}
					if err != nil {
						panic(err)
					}
				}
			}()
		}
		select {}
	}
	dir, committed := t.TempDir(), make([]int, len(ledgers))
	for i, pragmas := range ledgers {
		conn := connect(t, stock, filepath.Join(dir, strconv.Itoa(i)), pragmas...)
		require.NoError(t, conn.Exec(createLedger))
		require.NoError(t, conn.Close())
	}
	register(t, 256)
	for seed := range uint64(8) {
		for _, ack := range killtest.Run(t, dir, seed, 40) {
			var i, count int
			_, err := fmt.Sscan(ack, &i, &count)
			require.NoError(t, err)
			committed[i] = count
		}
		for i, acked := range committed {
			path := filepath.Join(dir, strconv.Itoa(i))
			if seed%2 == 0 { // The two VFSs take turns to recover.
				conn := connect(t, pooled, path)
				mustQuery(t, conn, countTransfers)
				require.NoError(t, conn.Close())
			}
			var err error
			committed[i], err = strconv.Atoi(audit(t, path))
			require.NoError(t, err)
			require.Contains(t, []int{acked, acked + 1}, committed[i], ledgers[i])
		}
	}
}

// What survives a power cut depends on which writes come before each sync, and before the
// end of each journal. So this compares those with the stock VFS's.
func TestFilesChangeInTheStockOrder(t *testing.T) {
	v := register(t, 4096)
	hooked := hookInto(v)
	vfs.Register("hooked", hooked)
	defer vfs.Unregister("hooked")
	trace := func(t *testing.T, vfsName string, pragmas ...string) []string {
		var mu sync.Mutex
		var ops []string
		hooked.set(func(op, file string, _ int64) error {
			mu.Lock()
			defer mu.Unlock()
			if op != "read" && strings.HasPrefix(file, "db") {
				ops = append(ops, op+" "+file)
			}
			return nil
		})
		conn := connect(t, vfsName, filepath.Join(t.TempDir(), "db"), pragmas...)
		require.NoError(t, conn.Exec(createLedger))
		require.NoError(t, transfer(conn, 1))
		require.NoError(t, conn.Exec("PRAGMA wal_checkpoint(restart); DELETE FROM account WHERE id > 50; VACUUM"))
		require.NoError(t, conn.Close())
		return slices.Compact(ops)
	}
	for _, mode := range []string{"delete", "truncate", "persist", "wal"} {
		for _, synchronous := range []string{"off", "normal", "full", "extra"} {
			t.Run(mode+"/"+synchronous, func(t *testing.T) {
				pragmas := []string{"synchronous=" + synchronous, "journal_mode=" + mode}
				want := trace(t, "hooked", pragmas...)
				require.Contains(t, want, "write db")
				assert.Equal(t, want, trace(t, pooled, pragmas...))
			})
		}
	}
}

func TestABadFileFailsAlone(t *testing.T) {
	faults := []struct {
		name, synchronous string
		code              sqlite3.ErrorCode
		refuses           func(op string, end int64) bool
	}{
		{"writes", "off", sqlite3.IOERR, func(op string, _ int64) bool { return op == "write" }},
		{"syncs", "full", sqlite3.IOERR, func(op string, _ int64) bool { return op == "sync" }},
		{"growth", "off", sqlite3.FULL, func(op string, end int64) bool { return op == "write" && end > 200<<10 }},
	}
	for _, fault := range faults {
		for _, mode := range journalModes {
			// The smaller transaction stays in the pool until its end. The larger exceeds the pool.
			for _, blob := range []int{50 << 10, 2 << 20} {
				t.Run(fmt.Sprint(fault.name, "/", mode, "/", blob), func(t *testing.T) {
					v, dir := register(t, 256), t.TempDir()
					hooked := hookInto(v)
					bad := connect(t, pooled, filepath.Join(dir, "bad"), "journal_mode="+mode, "synchronous="+fault.synchronous, "wal_autocheckpoint=0")
					good := connect(t, pooled, filepath.Join(dir, "good"), "cache_size=5", "synchronous="+fault.synchronous)
					require.NoError(t, bad.Exec(createLedger+"; PRAGMA wal_checkpoint"))
					require.NoError(t, good.Exec(createLedger))

					hooked.set(func(op, file string, end int64) error {
						if file == "bad" && fault.refuses(op, end) {
							return vfs.SystemError(syscall.EIO, fault.code)
						}
						return nil
					})
					err := bad.Exec(fmt.Sprintf(`BEGIN; UPDATE account SET note = randomblob(%d) WHERE id = 0;
						UPDATE transfers SET n = 1; COMMIT; PRAGMA wal_checkpoint(truncate)`, blob))
					require.ErrorIs(t, err, fault.code)
					for n := range 3 {
						require.NoError(t, transfer(good, n))
						require.NoError(t, good.Exec(`UPDATE account SET note = zeroblob(1500000) WHERE id = 0`)) // evicts all that it can
					}
					assert.LessOrEqual(t, v.Stats().Dirty, v.maxDirty)

					// The commit to the log stands, and the other is rolled back.
					want := map[string]string{"wal": "1", "delete": "0"}[mode]
					if blob < 1<<20 { // The file is cured while it is open, or else only after.
						hooked.set(nil)
						assert.Equal(t, want, mustQuery(t, bad, countTransfers))
					}
					require.NoError(t, bad.Close())
					require.NoError(t, good.Close())
					assert.Zero(t, v.Stats().Cached)
					assert.Equal(t, want, audit(t, filepath.Join(dir, "bad")))
					assert.Equal(t, "3", audit(t, filepath.Join(dir, "good")))
				})
			}
		}
	}
}

func TestACommitDoesNotWaitForAnotherFilesWrite(t *testing.T) {
	v, dir := register(t, 1024), t.TempDir()
	begun, resume := make(chan struct{}), make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	hookInto(v).set(func(op, file string, _ int64) error {
		if op == "write" && file == "slow" {
			begin()
			<-resume
		}
		return nil
	})
	slow, quick := connect(t, pooled, filepath.Join(dir, "slow")), connect(t, pooled, filepath.Join(dir, "quick"))
	done := make(chan error)
	go func() { done <- slow.Exec(createLedger) }()
	<-begun
	assert.NoError(t, quick.Exec(createLedger))
	close(resume)
	assert.NoError(t, <-done)
}
