package sqlite_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/bufmap/bufmap/examples/sqlite"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)

	pool, err := sqlite.New(16384) // 64 MiB for all databases
	check(err)
	vfs.Register("pool", pool)

	db, err := driver.Open("file:" + filepath.Join(dir, "shop.db") + "?vfs=pool")
	check(err)
	_, err = db.Exec(`CREATE TABLE fruit (name); INSERT INTO fruit VALUES ('quince')`)
	check(err)
	var name string
	check(db.QueryRow(`SELECT name FROM fruit`).Scan(&name))
	fmt.Println(name, "in", pool.Stats().Cached, "pages")

	check(db.Close())
	check(pool.Close())
	check(os.RemoveAll(dir))
	// Output: quince in 2 pages
}
