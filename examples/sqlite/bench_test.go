package sqlite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// createTable makes a database of rows of about 100 bytes.
func createTable(b *testing.B, rows int) (path string) {
	path = filepath.Join(b.TempDir(), "db")
	conn := connect(b, stock, path)
	require.NoError(b, conn.Exec(fmt.Sprintf(`CREATE TABLE t (id INTEGER PRIMARY KEY, n, padding);
		INSERT INTO t SELECT value, -value, zeroblob(90) FROM generate_series(0, %d)`, rows-1)))
	require.NoError(b, conn.Close())
	return path
}

func prepare(b *testing.B, conn *sqlite3.Conn, sql string) *sqlite3.Stmt {
	stmt, _, err := conn.Prepare(sql)
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, stmt.Close()) })
	return stmt
}

// race reports the pool's time, and that over the time of each other contestant.
func race(b *testing.B, options measure.Options, pool measure.Contestant, others ...measure.Contestant) {
	var timings []measure.Timing
	for b.Loop() {
		var err error
		timings, err = measure.Interleave(b.Context(), options, append([]measure.Contestant{pool}, others...)...)
		require.NoError(b, err)
	}
	b.ReportMetric(timings[0].Median, "ns/op")
	for i, other := range others {
		b.ReportMetric(measure.Compare(timings[0], timings[i+1]).Median, "x-"+other.Name)
	}
}

// BenchmarkLookup reads random rows of a cached database, fifty times the size of a connection's own cache.
func BenchmarkLookup(b *testing.B) {
	const rows = 1_000_000
	v := register(b, 32768)
	// Each contestant has a file of its own, since the pool's must have no other user.
	paths := []string{createTable(b, rows), createTable(b, rows), createTable(b, rows)}
	for _, connections := range []int{1, 4} {
		for _, perTransaction := range []int{1, 100} {
			b.Run(fmt.Sprintf("connections=%d/lookups=%d", connections, perTransaction), func(b *testing.B) {
				contestant := func(name, vfsName, path string, pragmas ...string) measure.Contestant {
					conns, stmts := make([]*sqlite3.Conn, connections), make([]*sqlite3.Stmt, connections)
					for i := range conns {
						conns[i] = connect(b, vfsName, path, append(pragmas, "journal_mode=wal")...)
						stmts[i] = prepare(b, conns[i], "SELECT n FROM t WHERE id = ?")
						mustQuery(b, conns[i], "SELECT count(*) FROM t")
					}
					return measure.Contestant{Name: name, WarmUp: 1000, Run: measure.Parallel(connections, func(i, n int) (err error) {
						for ; n > 0 && err == nil; n -= perTransaction {
							err = lookUp(conns[i], stmts[i], rows, min(n, perTransaction))
						}
						return err
					})}
				}
				pool := contestant("pool", pooled, paths[0])
				misses := v.Stats().Misses
				race(b, measure.Options{Rounds: 31, Turn: 20 * time.Millisecond}, pool,
					contestant("stock", stock, paths[1]), contestant("mmap", stock, paths[2], "mmap_size=200000000"))
				require.Equal(b, misses, v.Stats().Misses)
			})
		}
	}
}

// lookUp reads n rows in one transaction.
func lookUp(conn *sqlite3.Conn, stmt *sqlite3.Stmt, rows, n int) (err error) {
	if n > 1 {
		defer conn.Begin().End(&err)
	}
	for range n {
		id := rand.IntN(rows)
		err := stmt.BindInt(1, id)
		found := stmt.Step() && stmt.ColumnInt(0) == -id
		if err = errors.Join(err, stmt.Reset()); err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("row %d is wrong or missing", id)
		}
	}
	return nil
}

// BenchmarkCommit changes one row at a time, in a pool of 8 GiB that is nearly full.
func BenchmarkCommit(b *testing.B) {
	const frames, rows, largeRows = 8 << 30 / pageSize, 10_000, 400_000
	v, page := register(b, frames), make([]byte, pageSize)
	for n := range int64(frames - 16384) {
		require.NoError(b, v.pool.Put(b.Context(), key{0, n}, page)) // No database has that id.
	}
	small := map[string]string{pooled: createTable(b, rows), stock: createTable(b, rows)}
	large := map[string]string{pooled: createTable(b, largeRows), stock: createTable(b, largeRows)}
	for _, mode := range journalModes {
		for _, synchronous := range []string{"off", "full"} {
			pragmas := []string{"journal_mode=" + mode, "synchronous=" + synchronous}
			committer := func(b *testing.B, vfsName string) func() error {
				stmt := prepare(b, connect(b, vfsName, small[vfsName], pragmas...), "UPDATE t SET n = n - 1 WHERE id = ?")
				return func() error { return errors.Join(stmt.BindInt(1, rand.IntN(rows)), stmt.Exec()) }
			}
			name := fmt.Sprintf("journal=%s/synchronous=%s", mode, synchronous)
			b.Run(name+"/alone", func(b *testing.B) {
				contestant := func(name, vfsName string) measure.Contestant {
					commit := committer(b, vfsName)
					return measure.Contestant{Name: name, Run: func(n int) (done int, err error) {
						for ; done < n && err == nil; done++ {
							err = commit()
						}
						return done, err
					}}
				}
				race(b, measure.Options{Rounds: 21, Turn: 40 * time.Millisecond}, contestant("pool", pooled), contestant("stock", stock))
			})
			// A turn lasts while another database of the same VFS rewrites 40 MB and commits.
			b.Run(name+"/beside", func(b *testing.B) {
				contestant := func(name, vfsName string) measure.Contestant {
					commit, neighbour := committer(b, vfsName), connect(b, vfsName, large[vfsName], pragmas...)
					return measure.Contestant{Name: name, Run: func(int) (done int, err error) {
						ended := make(chan error, 1)
						go func() { ended <- neighbour.Exec("UPDATE t SET n = n - 1") }()
						for ; done == 0 || len(ended) == 0 && err == nil; done++ {
							err = commit()
						}
						return done, errors.Join(err, <-ended)
					}}
				}
				race(b, measure.Options{Rounds: 11}, contestant("pool", pooled), contestant("stock", stock))
			})
		}
	}
}
