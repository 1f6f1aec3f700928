package disk

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
)

// CacheConfig describes a [Cache].
type CacheConfig struct {
	FS FS
	// Limit is the most descriptors in use at once, those of folders included.
	Limit int
	// SyncErr records a failed sync.
	SyncErr *StickyError
	// ReadOnly says that nothing will be changed, so nothing is inherited either.
	ReadOnly bool
	// CloseSynced makes Sync close the idle files that are open for writing, so
	// that the next write finds a file that has been replaced.
	CloseSynced bool
}

// A Cache keeps one store's open files under a bound, and knows which of its files
// and folders need a sync. It may be used from many goroutines at once.
type Cache struct {
	config CacheConfig

	mu      sync.Mutex
	changed sync.Cond
	// taken counts the files in open, those being opened, and folders in use.
	taken   int
	open    []*Handle
	clock   uint64
	folders []*Folder
	// handles keeps each file's handle until the file is removed, so that it is
	// synced for its past only once. It stays empty under ReadOnly.
	handles map[string]*Handle
	// due has the inherited files that have been looked at (rule 4). The others are
	// left alone: nobody can have relied on them, and there may be thousands.
	due map[*Handle]struct{}
	// servers has the error for each cluster whose server has been seen running.
	servers map[string]error
}

// NewCache returns a cache with no file open.
func NewCache(config CacheConfig) *Cache {
	c := &Cache{config: config, handles: map[string]*Handle{}, due: map[*Handle]struct{}{}, servers: map[string]error{}}
	c.changed.L = &c.mu
	process.register(c)
	return c
}

// Sync makes durable every change that had been marked dirty when it was called, and
// every file and folder that had been seen. After any error but [ErrSyncFailed], the
// next Sync does the rest.
func (c *Cache) Sync(ctx context.Context) error {
	// A file that was no longer open had been synced, perhaps in vain.
	err := c.sync(ctx)
	return cmp.Or(c.config.SyncErr.Err(), err)
}

func (c *Cache) sync(ctx context.Context) error {
	err := each(ctx, c.openFiles(), func(h *Handle) error {
		if c.config.CloseSynced {
			defer h.closeIdleWriter()
		}
		return h.Sync()
	})
	if err != nil {
		return err
	}
	// These come second, since one that was dirty too is no longer due.
	c.mu.Lock()
	due, folders := slices.Collect(maps.Keys(c.due)), slices.Clone(c.folders)
	c.mu.Unlock()
	if err := each(ctx, due, (*Handle).syncInherited); err != nil {
		return err
	}
	return each(ctx, folders, func(f *Folder) error { return f.sync(false) })
}

func each[T *Handle | *Folder](ctx context.Context, all []T, do func(T) error) error {
	for _, one := range all {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := do(one); err != nil {
			return err
		}
	}
	return nil
}

// CloseFiles syncs and closes every open file, whatever fails.
func (c *Cache) CloseFiles() (err error) {
	for _, h := range c.openFiles() {
		err = cmp.Or(err, h.Close())
	}
	return err
}

// openFiles returns the open files, among which are all the dirty ones (rule 1).
func (c *Cache) openFiles() []*Handle {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.open)
}

// borrow runs f, which has one descriptor of its own at a time, within the bound.
func (c *Cache) borrow(f func() error) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.take(); err != nil {
		return err
	}
	defer c.giveBack()
	c.unlocked(func() { err = f() })
	return err
}

// spare closes a file that costs less than limit, and reports whether it had one.
func (c *Cache) spare(limit cost) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	victim := c.victim(limit)
	if victim != nil {
		_ = victim.close() // The file's own store learns of a failure from its sticky error.
	}
	return victim != nil
}

// The methods below are called with mu held, and release it while they wait.

func (c *Cache) unlocked(f func()) {
	c.mu.Unlock()
	defer c.mu.Lock()
	f()
}

// take reserves one of the descriptors, and closes a file for it if it must.
func (c *Cache) take() error {
	for c.taken == c.config.Limit {
		if victim := c.victim(anyCost); victim == nil {
			c.changed.Wait()
		} else if err := victim.close(); err != nil {
			return err
		}
	}
	c.taken++
	return nil
}

func (c *Cache) giveBack() {
	c.taken--
	c.changed.Broadcast()
}

// A cost ranks files for closing: the time of the last use, plus penalties. A sync
// costs far more than an open, so clean files go first. Those in use go last, but
// they do go, or a busy one could keep its descriptor from a waiter for ever.
type cost uint64

const (
	dirtyCost cost = 1 << 62
	inUseCost cost = 1 << 63
	anyCost   cost = math.MaxUint64
)

// victim returns the cheapest file to close, if one costs less than limit.
func (c *Cache) victim(limit cost) (best *Handle) {
	for _, h := range c.open {
		if cost := h.cost(); !h.busy && cost < limit {
			best, limit = h, cost
		}
	}
	return best
}
