package bufpool_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/bufmap/bufmap/bufpool"
)

// A fileStore keeps page n at the nth place in one file.
type fileStore struct{ file *os.File }

func (s fileStore) ReadPage(_ context.Context, n int64, page []byte) error {
	_, err := s.file.ReadAt(page, n*int64(len(page)))
	return err
}

func (s fileStore) WritePage(_ context.Context, n int64, page []byte) error {
	_, err := s.file.WriteAt(page, n*int64(len(page)))
	return err
}

func (s fileStore) Sync(context.Context) error { return s.file.Sync() }

func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	file, err := os.CreateTemp("", "pages")
	check(err)
	defer func() { check(os.Remove(file.Name())) }()
	defer func() { check(file.Close()) }()

	ctx := context.Background()
	pool, err := bufpool.New(bufpool.Config[int64]{Frames: 4, Store: fileStore{file}})
	check(err)

	// Ten pages do not fit in four frames, so some are written out on the way.
	for n := range int64(10) {
		page, err := pool.Create(ctx, n)
		check(err)
		page.Lock()
		copy(page.Bytes(), fmt.Sprint("page ", n))
		page.MarkDirty(0)
		page.Unlock()
		page.Release()
	}
	check(pool.Flush(ctx)) // Now all ten are durable.

	page, err := pool.Get(ctx, 3)
	check(err)
	page.RLock()
	fmt.Printf("%s\n", page.Bytes()[:6])
	page.RUnlock()
	page.Release()

	check(pool.Close())
	// Output: page 3
}
