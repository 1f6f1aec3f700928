package sqlite

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"sync"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/bufmap/bufmap/bufpool"
)

// A database is one file as the pool has it, shared by its connections. SQLite's locks let
// one of them change it at a time, while others may read the bytes that do not change.
type database struct {
	pool     *bufpool.Pool[key]
	maxDirty int64
	id       uint64
	file     vfs.File
	info     os.FileInfo
	handles  int // under VFS.mu

	locked  atomic.Bool // lockFile has succeeded
	mu      sync.Mutex
	readers int           // handles that have any lock
	writer  vfs.LockLevel // of the one handle that has more than SHARED, if any

	size    atomic.Int64 // with the dirty pages, so the file may be shorter
	dirtied atomic.Int64 // changes of pages since the last writeBack
}

// keyAt returns the key of the page that has the byte at off.
func (db *database) keyAt(off int64) key { return key{db.id, off / pageSize} }

func (db *database) readAt(p []byte, off int64) (n int, err error) {
	if db.lockFile() != nil { // A new connection reads the header before it asks for a lock.
		return db.file.ReadAt(p, off)
	}
	end := min(off+int64(len(p)), db.size.Load())
	if off >= end {
		return 0, io.EOF
	}
	read := func(page []byte) error {
		n += copy(p[n:end-off], page[(off+int64(n))%pageSize:])
		return nil
	}
	if first, last := db.keyAt(off), db.keyAt(end-1); first == last {
		err = db.pool.View(context.Background(), first, read)
	} else {
		keys := func(yield func(key) bool) {
			for k := first; k.page <= last.page; k.page++ {
				if !yield(k) {
					return
				}
			}
		}
		err = db.pool.ViewEach(context.Background(), keys, func(_ key, page []byte) error { return read(page) })
	}
	switch {
	case errors.Is(err, bufpool.ErrDropped): // A new connection reads the header with no lock, even beside a truncation.
		return db.readAt(p, off)
	case err == nil && n < len(p):
		return n, io.EOF
	}
	return n, fileCause(err)
}

func (db *database) length() (int64, error) {
	if db.lockFile() != nil {
		return db.file.Size()
	}
	return db.size.Load(), nil
}

func (db *database) writeAt(p []byte, off int64) (n int, err error) {
	if err := db.lockFile(); err != nil { // With the nolock parameter, SQLite has not asked.
		return 0, err
	}
	for n < len(p) {
		// Without a limit, a file that cannot be written would come to hold every frame.
		if db.dirtied.Load() >= db.maxDirty {
			if err := db.writeBack(); err != nil {
				return n, err
			}
		}
		at := off + int64(n)
		part := p[n:min(len(p), n+pageSize-int(at%pageSize))]
		if err := db.writeInPage(part, at); err != nil {
			return n, fileCause(err)
		}
		n += len(part)
	}
	return n, nil
}

// writeInPage is writeAt for bytes of one page.
func (db *database) writeInPage(p []byte, off int64) (err error) {
	var page bufpool.Page[key]
	if len(p) == pageSize {
		page, err = db.pool.CreateLocked(context.Background(), db.keyAt(off))
	} else if page, err = db.pool.Get(context.Background(), db.keyAt(off)); err == nil {
		page.Lock()
	}
	if err != nil {
		return err
	}
	copy(page.Bytes()[off%pageSize:], p)
	db.size.Store(max(db.size.Load(), off+int64(len(p)))) // before Unlock, or the store could cut the page short
	db.dirtied.Add(1)
	page.MarkDirty(0)
	page.Unlock()
	page.Release()
	return nil
}

// writeBack gives the file its dirty pages, and does not sync it.
func (db *database) writeBack() error {
	if err := db.pool.WriteRange(context.Background(), db.keyAt(0), db.keyAt(math.MaxInt64)); err != nil {
		return fileCause(err)
	}
	db.dirtied.Store(0)
	return nil
}

func (db *database) truncate(size int64) error {
	if err := db.lockFile(); err != nil {
		return err
	}
	old := db.size.Load()
	if size < old && size%pageSize != 0 { // The last page stays, and loses its end.
		if err := db.writeInPage(make([]byte, min(old-size, pageSize-size%pageSize)), size); err != nil {
			return fileCause(err)
		}
	}
	// From here on the store does no I/O beyond size. The next two calls wait for any that it has begun.
	db.size.Store(size)
	err := db.drop(size, old)
	if err == nil {
		err = db.writeBack()
	}
	if err == nil {
		err = db.file.Truncate(size)
	}
	if err != nil {
		db.size.Store(old) // so that SQLite sees the need to try again
	}
	return err
}

// drop discards the pages that begin at from or later, and before to.
func (db *database) drop(from, to int64) error {
	first, last := db.keyAt(from+pageSize-1), db.keyAt(to-1)
	if first.page*pageSize >= to {
		return nil
	}
	return db.pool.DropRange(context.Background(), first, last)
}
