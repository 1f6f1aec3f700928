package sqlite

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

const pageSize = 4096

// A key has the page's number last, so that each database is one range of keys, and
// neighbouring pages form runs.
type key struct {
	database uint64
	page     int64
}

// A store moves pages between the pool and the databases' files.
type store struct {
	databases sync.Map // *database by id
}

// locate returns a page's database and offset, and how many of the n bytes from there
// lie within the database. It may end inside a page.
func (s *store) locate(k key, n int) (db *database, off, within int64) {
	found, _ := s.databases.Load(k.database)
	db, off = found.(*database), k.page*pageSize
	return db, off, min(max(db.size.Load()-off, 0), int64(n))
}

// ReadPage fills p, which may be several pages long.
func (s *store) ReadPage(_ context.Context, k key, p []byte) error {
	db, off, within := s.locate(k, len(p))
	n, err := db.file.ReadAt(p[:within], off)
	if err != nil && !errors.Is(err, io.EOF) {
		return fileError{err}
	}
	clear(p[n:])
	return nil
}

// WritePage writes p, which may be several pages long.
func (s *store) WritePage(_ context.Context, k key, p []byte) error {
	db, off, within := s.locate(k, len(p))
	if _, err := db.file.WriteAt(p[:within], off); err != nil {
		return fileError{err}
	}
	return nil
}

func (s *store) ReadPages(ctx context.Context, first key, pages [][]byte) error {
	run := make([]byte, len(pages)*pageSize)
	err := s.ReadPage(ctx, first, run)
	for i, page := range pages {
		copy(page, run[i*pageSize:])
	}
	return err
}

func (s *store) WritePages(ctx context.Context, first key, pages [][]byte) error {
	return s.WritePage(ctx, first, bytes.Join(pages, nil))
}

// Sync has nothing to do. SQLite syncs each file itself, and the pool is never flushed
// while it has one.
func (*store) Sync(context.Context) error { return nil }

// A fileError carries the stock VFS's error through the pool.
type fileError struct{ error }

// fileCause takes the pool's wrapping off a file's error. SQLite finds a result code, such
// as FULL, only in the bare one.
func fileCause(err error) error {
	if cause, ok := errors.AsType[fileError](err); ok {
		return cause.error
	}
	return err
}
