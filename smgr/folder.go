package smgr

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/disk"
)

// A folder holds the relations of one database in one tablespace. New names in
// it wait for the next Sync, so a thousand new files cost one sync of it.
type folder struct {
	path  string
	files *descriptors
	// dirty is set after a name is added or removed, and cleared before a sync.
	dirty atomic.Bool
	seen  sync.Once

	mu sync.Mutex // invariant 3
	// rooted is set once the folder's own name is known to be durable.
	rooted bool
}

// noteSeen comes before a caller learns which files are here. An earlier process
// may have died before it synced their names, or their removal (invariant 5).
func (f *folder) noteSeen() {
	f.seen.Do(func() {
		if _, err := os.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
			f.dirty.Store(true)
		}
	})
}

// create makes the folder and its parents, durably.
func (f *folder) create() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.root()
}

func (f *folder) root() error {
	err := f.call(disk.FS.MkdirAll)
	f.rooted = err == nil
	return err
}

// sync makes the folder's names durable, if they have changed.
func (f *folder) sync() error { return f.syncIf(false) }

// syncNow is sync for a step that depends on what an earlier process did here.
func (f *folder) syncNow() error { return f.syncIf(true) }

func (f *folder) syncIf(always bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	dirty := f.dirty.Swap(false)
	if !dirty && !always {
		return nil
	}
	err := f.call(disk.FS.SyncDir)
	if err == nil && !f.rooted {
		err = f.root() // whoever made it may have died before syncing its parent
	}
	if err != nil && dirty {
		f.dirty.Store(true)
	}
	return err
}

func (f *folder) call(op func(disk.FS, string) error) error {
	return f.files.borrow(func() error {
		err := op(f.files.fs, f.path)
		if disk.IsSyncFailure(err) {
			return f.files.fuse.blow(err)
		}
		return err
	})
}
