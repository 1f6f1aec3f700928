package pagefile_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/pagefile"
)

// A page goes through a buffer pool into a file, and is read back.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "pagefile")
	check(err)
	store, err := pagefile.Open(pagefile.Config{Path: filepath.Join(dir, "pages"), PageSize: 4096, Checksums: true})
	check(err)
	pool, err := bufpool.New(bufpool.Config[uint64]{Frames: 64, Store: store, Runs: store})
	check(err)

	// Extend hands out the page's number, and takes the room on disk.
	number, err := store.Extend(1)
	check(err)
	page, err := pool.Create(ctx, number)
	check(err)
	page.Lock()
	copy(page.Bytes(), "hello") // All but the last four bytes are ours.
	page.MarkDirty(0)
	page.Unlock()
	page.Release()
	check(pool.Flush(ctx))

	buf := make([]byte, store.PageSize())
	check(store.ReadPage(ctx, number, buf))
	fmt.Printf("page %d: %s\n", number, buf[:5])

	check(errors.Join(pool.Close(), store.Close(), os.RemoveAll(dir)))
	// Output: page 0: hello
}
