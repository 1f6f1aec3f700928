package main

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"sync"
	"time"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/pagefile"
)

type poolPage = bufpool.Page[uint64]

// A tree may be used by any number of goroutines.
type tree struct {
	file *pagefile.Store
	pool *bufpool.Pool[uint64]
	log  wal

	// splitting is held by the one put that may split nodes. Only it waits for a
	// frame while it has pins, and it needs three at most. So a pool of three
	// frames cannot deadlock, however many goroutines wait for them.
	splitting sync.Mutex
	pages     uint64 // how many there are; guarded by splitting

	segmentSize   uint64        // the bytes of log from one checkpoint to the next
	spread        time.Duration // of a checkpoint's writes; less than the busiest puts take to fill a segment
	rotating      sync.Mutex    // held by the put that starts a checkpoint
	checkpointer  sync.WaitGroup
	checkpointErr error
}

// open opens or creates a tree, and caches at most so many of its pages.
func open(ctx context.Context, path string, frames int) (*tree, error) {
	file, err := pagefile.Open(pagefile.Config{Path: path, PageSize: pageSize, Checksums: true})
	if err != nil {
		return nil, err
	}
	t := &tree{file: file, segmentSize: 64 << 20, spread: 100 * time.Millisecond}
	// The pool takes the size of a page from the store.
	t.pool, err = bufpool.New(bufpool.Config[uint64]{
		Frames: frames, Store: file, Runs: file, FlushLog: t.log.flush, DurableLSN: t.log.durable.Load, WaitForFrame: true,
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if err := t.start(ctx, path); err != nil {
		return nil, errors.Join(err, t.pool.Close(), file.Close())
	}
	return t, nil
}

// start recovers the tree, or gives an empty file its root, and begins a log.
func (t *tree) start(ctx context.Context, path string) error {
	path, err := filepath.EvalSymlinks(path) // A link must lead to the same log.
	t.log.path, t.log.oldPath = path+".wal", path+".wal.old"
	if err == nil {
		t.pages, err = t.file.Size()
	}
	if err == nil {
		err = t.recoverFromLog(ctx)
	}
	if err == nil && t.pages == 0 {
		_, err = t.file.Extend(1)
		t.pages, err = 1, errors.Join(err, t.file.Sync(ctx))
	}
	if err != nil {
		return err
	}
	return t.log.begin()
}

// commit makes durable every put that has returned. It writes no page.
func (t *tree) commit(ctx context.Context) error { return t.log.flush(ctx, math.MaxUint64) }

// close writes every page, after which the file needs no log. The pool calls the log
// and the file, so it closes first.
func (t *tree) close() error {
	err := t.pool.Close()
	t.checkpointer.Wait()
	if err = errors.Join(err, t.log.file.Close()); err == nil {
		err = removeSegments(t.log.oldPath, t.log.path)
	}
	return errors.Join(err, t.file.Close())
}
