package smgr_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/smgr"
)

// A page goes through a buffer pool into base/5/16384, and is read back.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "smgr")
	check(err)
	store, err := smgr.Open(smgr.Config{Dir: dir})
	check(err)
	pool, err := bufpool.New(bufpool.Config[mapping.Tag]{Frames: 64, PageSize: store.PageSize(), Store: store})
	check(err)

	// Extend hands out the block number, and takes the room on disk.
	file := mapping.RelFile{Tablespace: smgr.DefaultTablespace, Database: 5, Relation: 16384}
	table, err := store.Relation(file)
	check(err)
	block, err := table.Extend(smgr.MainFork, 1)
	check(err)

	tag := mapping.Tag{RelFile: file, Fork: smgr.MainFork, Block: block}
	page, err := pool.Create(ctx, tag)
	check(err)
	page.Lock()
	copy(page.Bytes(), "hello")
	page.MarkDirty(0)
	page.Unlock()
	page.Release()
	check(pool.Flush(ctx))

	buf := make([]byte, store.PageSize())
	check(store.ReadPage(ctx, tag, buf))
	fmt.Printf("%s\n", buf[:5])

	// The pool forgets pages before the store does.
	check(pool.DropFunc(ctx, func(t mapping.Tag) bool { return t.RelFile == file }))
	check(table.Truncate(smgr.MainFork, 0))
	fmt.Println(store.ReadPage(ctx, tag, buf))

	check(errors.Join(pool.Close(), store.Close(), os.RemoveAll(dir)))
	// Output:
	// hello
	// smgr: reading 1663/5/16384 fork 0 block 0: past the end of the fork, which has 0 pages
}
