package main

import (
	"context"
	"errors"
	"sync"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/pagefile"
)

// A tree may be used by any number of goroutines.
type tree struct {
	file *pagefile.Store
	pool *bufpool.Pool[uint64]

	// splitting is held by the one put that may split nodes. Only it waits for a
	// frame while it has pins, and it needs three at most. So a pool of three
	// frames cannot deadlock, however many goroutines wait for them.
	splitting sync.Mutex
	pages     uint64 // how many there are; guarded by splitting
}

// open opens or creates a tree, and caches at most so many of its pages.
func open(ctx context.Context, path string, frames int) (*tree, error) {
	file, err := pagefile.Open(pagefile.Config{Path: path, PageSize: pageSize, Checksums: true})
	if err != nil {
		return nil, err
	}
	// The pool takes the size of a page from the store.
	pool, err := bufpool.New(bufpool.Config[uint64]{Frames: frames, Store: file, Runs: file, WaitForFrame: true})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	t := &tree{file: file, pool: pool}
	if t.pages, err = file.Size(); err == nil && t.pages == 0 {
		var page bufpool.Page[uint64]
		if page, err = t.newPage(ctx); err == nil { // the root, an empty leaf
			letGo(&page)
		}
	}
	if err != nil {
		return nil, errors.Join(err, t.close())
	}
	return t, nil
}

// close makes the tree durable. The pool writes to the file, so it closes first.
func (t *tree) close() error { return errors.Join(t.pool.Close(), t.file.Close()) }
