package disk

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// A Handle is one file of a [Cache]. It need not be open, or exist.
type Handle struct {
	// Only a user marks the file dirty. Closing waits for the users and then syncs,
	// so a sync that finds it dirty may use file without the cache's lock.
	Unsynced

	cache  *Cache
	folder *Folder
	path   string

	findClusters sync.Once
	clusters     []string // the PostgreSQL clusters that the file lies in

	// These are guarded by the cache's lock. Inherited is also read without it.
	file      *File
	writable  bool
	users     int
	busy      bool // being opened, closed or removed; new users wait
	lastUse   uint64
	inherited atomic.Bool
}

// Path returns the file's name, with its folder.
func (h *Handle) Path() string { return h.path }

// Acquire returns the file, which stays open until Release (rule 5). If it is not
// open, or flag asks to write and it is open only to read, it is opened with flag,
// which is as in [os.OpenFile]. A name that this creates waits for the next Sync.
func (h *Handle) Acquire(flag int) (*File, error) {
	h.lock()
	defer h.cache.mu.Unlock()
	return h.acquire(flag)
}

// AcquireToChange is Acquire with os.O_RDWR, before a change to the file (rule 6).
func (h *Handle) AcquireToChange(extraFlag int) (*File, error) {
	if err := h.checkNoServer(); err != nil {
		return nil, err
	}
	return h.Acquire(os.O_RDWR | extraFlag)
}

// Release ends a use of the file.
func (h *Handle) Release() {
	h.cache.mu.Lock()
	defer h.cache.mu.Unlock()
	if h.users--; h.users == 0 && h.busy {
		h.cache.changed.Broadcast()
	}
}

// Sync makes the changes that have been marked durable.
func (h *Handle) Sync() error {
	return h.SyncWith(h.cache.config.SyncErr, func() error {
		err := h.file.Sync()
		if err == nil {
			h.disinherit()
		}
		return err
	})
}

// Close syncs and closes the file, if it is open. The handle stays usable.
func (h *Handle) Close() error {
	h.lock()
	defer h.cache.mu.Unlock()
	return h.close()
}

// CloseIdle closes the file if that needs no sync and no waiting.
func (h *Handle) CloseIdle() { h.closeIdle(false) }

func (h *Handle) closeIdleWriter() { h.closeIdle(true) }

func (h *Handle) closeIdle(onlyWritable bool) {
	h.cache.mu.Lock()
	defer h.cache.mu.Unlock()
	if !h.busy && h.cost() < dirtyCost && (h.writable || !onlyWritable) {
		_ = h.close() // It can only repeat the sticky error.
	}
}

// Remove closes the file without a sync and removes it, durably after the next
// Sync. If it succeeds, a new file of that name needs a new handle.
func (h *Handle) Remove() (err error) {
	if err := h.checkNoServer(); err != nil {
		return err
	}
	c := h.cache
	h.lock()
	defer c.mu.Unlock()
	h.dirty.Store(false)
	if err := h.close(); err != nil {
		return err
	}
	h.whileBusy(func() { c.unlocked(func() { err = c.config.FS.Remove(h.path) }) })
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		h.folder.dirty.Store(true)
		h.inherited.Store(false)
		delete(c.due, h)
		delete(c.handles, h.path)
	}
	return err
}

// NoteSeen comes before a caller learns anything of the file (rule 4).
func (h *Handle) NoteSeen() {
	if !h.inherited.Load() {
		return
	}
	h.cache.mu.Lock()
	defer h.cache.mu.Unlock()
	if h.inherited.Load() {
		h.cache.due[h] = struct{}{}
	}
}

func (h *Handle) disinherit() {
	h.cache.mu.Lock()
	defer h.cache.mu.Unlock()
	h.inherited.Store(false)
	delete(h.cache.due, h)
}

// syncInherited leaves due a file that it could not open.
func (h *Handle) syncInherited() error {
	h.lock()
	if !h.inherited.Load() {
		h.cache.mu.Unlock()
		return nil
	}
	_, err := h.acquire(os.O_RDWR) // Windows syncs no other kind.
	h.cache.mu.Unlock()
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		h.disinherit() // No store has been writing to it.
		return nil
	} else if err != nil {
		return err
	}
	defer h.CloseIdle() // Its store may have closed it already.
	defer h.Release()
	h.MarkDirty()
	return h.Sync()
}

// lock takes the cache's lock, at a moment when the handle is not busy.
func (h *Handle) lock() {
	h.cache.mu.Lock()
	for h.busy {
		h.cache.changed.Wait()
	}
}

// The methods below are called with the cache's lock held, on a handle that is not
// busy, and return likewise. They release the lock while they wait.

func (h *Handle) whileBusy(f func()) {
	h.busy = true
	f()
	h.busy = false
	h.cache.changed.Broadcast()
}

func (h *Handle) acquire(flag int) (_ *File, err error) {
	if flag != os.O_RDONLY && !h.writable {
		err = h.close()
	}
	if err == nil && h.file == nil {
		h.whileBusy(func() { err = h.open(flag) })
	}
	if err != nil {
		return nil, err
	}
	h.cache.clock++
	h.users, h.lastUse = h.users+1, h.cache.clock
	return h.file, nil
}

func (h *Handle) open(flag int) (err error) {
	c := h.cache
	if err := c.take(); err != nil {
		return err
	}
	var file *File
	c.unlocked(func() {
		err = process.retry(func() (err error) {
			file, err = c.config.FS.openFile(h.path, flag)
			return err
		})
	})
	if err != nil {
		c.giveBack()
		return err
	}
	defer process.endOp(true) // The cache's lock hides the file until it has its user.
	if flag&os.O_CREATE != 0 {
		h.folder.dirty.Store(true)
	}
	h.file, h.writable, c.open = file, flag != os.O_RDONLY, append(c.open, h)
	return nil
}

// close frees the descriptor even if the sync fails. A failure of the close itself
// is dropped: by then nothing unsynced is left for it to be about.
func (h *Handle) close() (err error) {
	if h.file == nil {
		return nil
	}
	c := h.cache
	process.beginOp()
	defer process.endOp(true)
	h.whileBusy(func() {
		for h.users > 0 {
			c.changed.Wait()
		}
		c.unlocked(func() {
			err = h.Sync()
			_ = h.file.Close()
		})
		i := slices.Index(c.open, h)
		h.file, c.open = nil, slices.Delete(c.open, i, i+1)
		c.giveBack()
	})
	return err
}

func (h *Handle) cost() cost {
	sum := cost(h.lastUse)
	if h.dirty.Load() {
		sum += dirtyCost
	}
	if h.users > 0 {
		sum += inUseCost
	}
	return sum
}
