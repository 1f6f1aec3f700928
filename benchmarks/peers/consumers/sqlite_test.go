package consumers

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/ioutil"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"
	"github.com/stretchr/testify/require"
)

const (
	connections = 8
	rows        = 40_000
)

// Eight connections each look rows up by key and by an index, and scan a part of the
// table. The results to match come from the file on disk.
func TestSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.db")
	db, err := sqlite3.Open(path)
	require.NoError(t, err)
	require.NoError(t, db.Exec(fmt.Sprintf(`
		CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, note TEXT);
		WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %d)
			INSERT INTO orders SELECT i, i * 7919 %% 5000, printf('%%080d', i * i) FROM n;
		CREATE INDEX by_customer ON orders (customer);`, rows)))
	require.NoError(t, db.Close())
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	want, err := queryTogether(path)
	require.NoError(t, err)

	compare(t, content, want, func(file io.ReaderAt, size int64) ([connections][]string, error) {
		readervfs.Create("orders.db", ioutil.NewSizeReaderAt(io.NewSectionReader(file, 0, size)))
		defer readervfs.Delete("orders.db")
		return queryTogether("file:orders.db?vfs=reader")
	})
}

func queryTogether(name string) (results [connections][]string, _ error) {
	var errs [connections]error
	var all sync.WaitGroup
	for i := range connections {
		all.Go(func() { results[i], errs[i] = query(name, i) })
	}
	all.Wait()
	return results, errors.Join(errs[:]...)
}

func query(name string, connection int) (results []string, err error) {
	db, err := sqlite3.OpenFlags(name, sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	const part = rows / connections
	queries := []string{fmt.Sprintf("SELECT sum(customer) || max(note) FROM orders WHERE id >= %d AND id < %d",
		connection*part, (connection+1)*part)}
	for i := range 20 {
		n := (connection*20 + i) * 104_729
		queries = append(queries,
			fmt.Sprintf("SELECT note FROM orders WHERE id = %d", n%rows),
			fmt.Sprintf("SELECT group_concat(note) FROM orders WHERE customer = %d", n%5000))
	}
	for _, sql := range queries {
		statement, _, err := db.Prepare(sql)
		if err != nil {
			return nil, err
		}
		if statement.Step() && statement.ColumnText(0) != "" {
			results = append(results, statement.ColumnText(0))
		} else {
			err = fmt.Errorf("%s gave nothing", sql)
		}
		if err := errors.Join(err, statement.Close()); err != nil {
			return nil, err
		}
	}
	return results, nil
}
