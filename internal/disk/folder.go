package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// A Folder is one folder of a [Cache]. It need not exist. New names in it wait for
// the next Sync, so a thousand new files cost one sync of it.
type Folder struct {
	cache *Cache
	path  string
	// dirty is set after a name is added or removed, and cleared before a sync.
	dirty atomic.Bool
	seen  sync.Once

	mu sync.Mutex // rule 2
	// rooted is set once the folder's own name is known to be durable.
	rooted bool
}

// NewFolder adds a folder to the cache. The caller adds each path once.
func (c *Cache) NewFolder(path string) *Folder {
	f := &Folder{cache: c, path: path}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.folders = append(c.folders, f)
	return f
}

// Path returns the path of a name in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.path, name) }

// Handle returns the handle of a name in the folder, and touches no file. Until its
// first sync even a new file counts as inherited, which costs nothing: it is dirty
// too.
func (f *Folder) Handle(name string) *Handle {
	c, path := f.cache, f.Path(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.handles[path]
	if h == nil {
		h = &Handle{cache: c, folder: f, path: path}
		if !c.config.ReadOnly {
			h.inherited.Store(true)
			c.handles[path] = h
		}
	}
	return h
}

// Names lists the folder, in no order.
func (f *Folder) Names() (names []string, err error) {
	err = f.cache.borrow(func() (err error) {
		names, err = Names(f.path)
		return err
	})
	return names, err
}

// NoteSeen comes before a caller learns which files are here. An earlier process
// may have died before it synced their names, or their removal (rule 4).
func (f *Folder) NoteSeen() {
	if f.cache.config.ReadOnly {
		return
	}
	f.seen.Do(func() {
		if _, err := os.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
			f.dirty.Store(true)
		}
	})
}

// Create makes the folder and its parents, durably.
func (f *Folder) Create() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.root()
}

func (f *Folder) root() error {
	err := f.call(FS.MkdirAll)
	f.rooted = err == nil
	return err
}

// Sync makes the folder's names durable now, even those that only an earlier
// process changed.
func (f *Folder) Sync() error { return f.sync(true) }

func (f *Folder) sync(always bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	dirty := f.dirty.Swap(false)
	if !dirty && !always {
		return nil
	}
	err := f.call(FS.SyncDir)
	if err == nil && !f.rooted {
		err = f.root() // whoever made it may have died before syncing its parent
	}
	if err != nil && dirty {
		f.dirty.Store(true)
	}
	return err
}

func (f *Folder) call(op func(FS, string) error) error {
	config := &f.cache.config
	return f.cache.borrow(func() error { return config.SyncErr.check(op(config.FS, f.path)) })
}
