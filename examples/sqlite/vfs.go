package sqlite

import (
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/bufmap/bufmap/bufpool"
)

// A VFS is the stock VFS with a pool in front of its database files. Give it a name with
// [vfs.Register].
type VFS struct {
	vfs.VFS
	pool     *bufpool.Pool[key]
	store    store
	maxDirty int64 // pages of one database

	mu     sync.Mutex // held to open or close a database; the store never takes it
	open   []*database
	lastID uint64
}

// New returns a VFS whose pool holds so many pages of 4,096 bytes. Zero means 1,024.
func New(frames int) (*VFS, error) {
	v := &VFS{VFS: vfs.Find("os")}
	pool, err := bufpool.New(bufpool.Config[key]{
		Frames: frames, PageSize: pageSize, Store: &v.store, Runs: &v.store, WaitForFrame: true,
	})
	if err != nil {
		return nil, err
	}
	v.pool, v.maxDirty = pool, max(pool.Stats().Frames/8, 1)
	return v, nil
}

// Stats returns the pool's counts.
func (v *VFS) Stats() bufpool.Stats { return v.pool.Stats() }

// Close gives the pool's memory back. It refuses while a connection is open.
func (v *VFS) Close() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.open) > 0 {
		return errors.New("sqlite: a connection to " + v.open[0].info.Name() + " is still open")
	}
	return v.pool.Close()
}

// OpenFilename implements [vfs.VFSFilename].
func (v *VFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := vfsutil.WrapOpenFilename(v.VFS, name, flags)
	if err != nil || flags&vfs.OPEN_MAIN_DB == 0 {
		return file, flags, err
	}
	db, err := v.acquire(name)
	switch {
	case errors.Is(err, errReadOnly):
		return file, flags, nil
	case err != nil:
		return nil, flags, errors.Join(err, file.Close())
	}
	_ = db.lockFile() // If somebody has the file now, Lock tries again.
	return &handle{File: file, vfs: v, db: db}, flags, nil
}

// errReadOnly is of a file that this process may not write, and so cannot lock against writers.
var errReadOnly = errors.New("sqlite: the file is read-only")

// acquire finds a database by its file, not its name: one file may have two names, and a
// name may have passed to a new file.
func (v *VFS) acquire(name *vfs.Filename) (*database, error) {
	info, err := os.Stat(name.String())
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, db := range v.open {
		if os.SameFile(db.info, info) {
			db.handles++
			return db, nil
		}
	}
	// The store's file outlives this connection, and holds the lock.
	file, _, err := vfsutil.WrapOpenFilename(v.VFS, name, vfs.OPEN_MAIN_DB|vfs.OPEN_READWRITE)
	if err != nil {
		return nil, errReadOnly
	}
	v.lastID++
	db := &database{pool: v.pool, maxDirty: v.maxDirty, id: v.lastID, file: file, info: info, handles: 1}
	v.store.databases.Store(db.id, db)
	v.open = append(v.open, db)
	return db, nil
}

// release undoes acquire. Pages that are still dirty go with the last handle: their write
// has failed, so SQLite has kept the journal or log that restores them.
func (v *VFS) release(db *database) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	db.handles--
	if db.handles > 0 {
		return nil
	}
	err := db.drop(0, db.size.Load())
	v.store.databases.Delete(db.id)
	v.open = slices.DeleteFunc(v.open, func(other *database) bool { return other == db })
	return errors.Join(err, db.file.Close())
}

// A handle is one connection's database file. The stock file in it has the WAL index. Since it
// is embedded as an interface, its optional methods are hidden, the memory map among them.
type handle struct {
	vfs.File
	vfs   *VFS
	db    *database
	level vfs.LockLevel
}

func (h *handle) ReadAt(p []byte, off int64) (int, error)  { return h.db.readAt(p, off) }
func (h *handle) WriteAt(p []byte, off int64) (int, error) { return h.db.writeAt(p, off) }
func (h *handle) Size() (int64, error)                     { return h.db.length() }
func (h *handle) Truncate(size int64) error                { return h.db.truncate(size) }
func (h *handle) SyncSuper(string) error                   { return h.db.writeBack() }

func (h *handle) Sync(flags vfs.SyncFlag) error {
	if err := h.db.writeBack(); err != nil {
		return err
	}
	return h.File.Sync(flags)
}

// CheckpointDone brings the file up to date after a partial checkpoint too. It cannot report
// a failure, but the pages then stay dirty, and the log is kept until Truncate has written them.
func (h *handle) CheckpointDone()  { _ = h.db.writeBack() }
func (h *handle) CheckpointStart() {}

func (h *handle) Close() error {
	return errors.Join(h.Unlock(vfs.LOCK_NONE), h.File.Close(), h.vfs.release(h.db))
}

func (h *handle) SharedMemory() vfs.SharedMemory { return vfsutil.WrapSharedMemory(h.File) }
func (h *handle) HasMoved() (bool, error)        { return vfsutil.WrapHasMoved(h.File) }

func (h *handle) DeviceCharacteristics() vfs.DeviceCharacteristic {
	return h.File.DeviceCharacteristics() &^ vfs.IOCAP_BATCH_ATOMIC
}
