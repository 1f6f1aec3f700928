package sqlite

import (
	"cmp"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// The pool cannot see another program's changes, so a database holds SQLite's exclusive lock
// on its file. This VFS's own connections then take their locks in memory.

// lockFile takes the file's exclusive lock, unless the database has it, and keeps it until the
// file is closed. It returns BUSY while somebody else is in a transaction, or has a write-ahead
// log open. No page may enter the pool before it has succeeded.
//
// The stock VFS's locks belong to the open file. So unlike POSIX's, they keep out the rest of
// this process too, and survive the closing of another descriptor.
func (db *database) lockFile() error {
	if db.locked.Load() {
		return nil
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.locked.Load() {
		return nil
	}
	if err := db.file.Lock(vfs.LOCK_SHARED); err != nil {
		return err
	}
	size, err := db.file.Size()
	if err == nil {
		err = db.file.Lock(vfs.LOCK_EXCLUSIVE)
	}
	if err != nil {
		return cmp.Or(db.file.Unlock(vfs.LOCK_NONE), err)
	}
	db.size.Store(size)
	db.locked.Store(true)
	return nil
}

// Lock follows https://sqlite.org/lockingv3.html. SQLite's busy handler repeats it after BUSY.
func (h *handle) Lock(level vfs.LockLevel) error {
	db := h.db
	if err := db.lockFile(); err != nil || h.level >= level {
		return err
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	switch {
	case level == vfs.LOCK_SHARED && db.writer < vfs.LOCK_PENDING:
		h.level = level
		db.readers++
	case level == vfs.LOCK_RESERVED && db.writer == vfs.LOCK_NONE,
		level == vfs.LOCK_EXCLUSIVE && db.readers == 1:
		h.level, db.writer = level, level
	case level == vfs.LOCK_EXCLUSIVE && h.level == vfs.LOCK_RESERVED:
		// New readers must wait, or the writer could starve. One that comes straight from SHARED
		// gets nothing: it is to roll a journal back, and others must see that as unowned too.
		h.level, db.writer = vfs.LOCK_PENDING, vfs.LOCK_PENDING
		return sqlite3.BUSY
	default:
		return sqlite3.BUSY
	}
	return nil
}

func (h *handle) Unlock(level vfs.LockLevel) error {
	if h.level <= level {
		return nil
	}
	db := h.db
	db.mu.Lock()
	defer db.mu.Unlock()
	if h.level > vfs.LOCK_SHARED {
		db.writer = vfs.LOCK_NONE
	}
	if level == vfs.LOCK_NONE {
		db.readers--
	}
	h.level = level
	return nil
}

func (h *handle) CheckReservedLock() (bool, error) {
	h.db.mu.Lock()
	defer h.db.mu.Unlock()
	return h.db.writer != vfs.LOCK_NONE, nil
}
