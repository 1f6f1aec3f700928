package smgr

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/disk"
)

// A segment is one file, open or not.
type segment struct {
	path string

	// These are guarded by descriptors.mu.
	file    *disk.File
	users   int
	busy    bool // being opened or closed; new users wait
	lastUse uint64

	// dirty is set after each change, by a user, and cleared before a sync, under
	// syncing. Closing waits for the users and then takes syncing, so whoever
	// holds syncing and finds dirty set may use file (invariant 2).
	dirty   atomic.Bool
	syncing sync.Mutex // invariant 3
	// inherited is set until this store first syncs the file (invariant 5).
	inherited atomic.Bool
}

// descriptors keeps the open files under a bound. No lock but a segment's
// syncing is held during I/O.
type descriptors struct {
	fs    disk.FS
	flag  int // os.O_RDONLY or os.O_RDWR
	limit int
	fuse  *fuse

	inherited inheritance

	mu      sync.Mutex
	changed sync.Cond
	// taken counts the files in open, those being opened, and folders being synced.
	taken int
	open  []*segment
	clock uint64
}

func newDescriptors(d disk.FS, readOnly bool, limit int, fuse *fuse) *descriptors {
	ds := &descriptors{fs: d, flag: os.O_RDWR, limit: limit, fuse: fuse}
	if readOnly {
		ds.flag = os.O_RDONLY
	} else {
		ds.inherited.segments, ds.inherited.due = map[string]*segment{}, map[*segment]struct{}{}
	}
	ds.changed.L = &ds.mu
	return ds
}

// acquire returns the segment's file, which stays open until release. If the
// file has to be opened, extraFlag is added to the flags.
func (ds *descriptors) acquire(seg *segment, extraFlag int) (*disk.File, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for seg.busy {
		ds.changed.Wait()
	}
	if seg.file == nil {
		if err := ds.openFile(seg, ds.flag|extraFlag); err != nil {
			return nil, err
		}
	}
	ds.clock++
	seg.users, seg.lastUse = seg.users+1, ds.clock
	return seg.file, nil
}

func (ds *descriptors) release(seg *segment) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if seg.users--; seg.users == 0 && seg.busy {
		ds.changed.Broadcast()
	}
}

// change runs f on the segment's file, and leaves it to be synced. So does an f
// that fails, which may have done part of its work.
func (ds *descriptors) change(seg *segment, extraFlag int, f func(*disk.File) error) error {
	file, err := ds.acquire(seg, extraFlag)
	if err != nil {
		return err
	}
	defer ds.release(seg)
	defer seg.dirty.Store(true)
	return f(file)
}

// borrow runs f, which opens and closes one descriptor of its own, within the
// bound.
func (ds *descriptors) borrow(f func() error) (err error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if err := ds.take(); err != nil {
		return err
	}
	ds.unlocked(func() { err = f() })
	ds.taken--
	ds.changed.Broadcast()
	return err
}

// sync makes the segment's finished changes durable. If another goroutine is
// already syncing them it waits, and shares that one's failure.
func (ds *descriptors) sync(seg *segment) error {
	seg.syncing.Lock()
	defer seg.syncing.Unlock()
	if seg.dirty.Swap(false) {
		return ds.syncFile(seg, seg.file)
	}
	return ds.fuse.err()
}

// syncFile is called under the segment's sync lock.
func (ds *descriptors) syncFile(seg *segment, file *disk.File) error {
	if err := file.Sync(); err != nil {
		return ds.fuse.blow(err)
	}
	ds.inherited.noteSynced(seg)
	return ds.fuse.err()
}

// snapshot returns the open segments, among which are all the dirty ones.
func (ds *descriptors) snapshot() []*segment {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	return slices.Clone(ds.open)
}

// close syncs and closes the segment's file, if it is open.
func (ds *descriptors) close(seg *segment) error {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for seg.busy {
		ds.changed.Wait()
	}
	if seg.file == nil {
		return nil
	}
	return ds.closeFile(seg)
}

// abandon closes a segment whose contents are no longer wanted, without a sync.
func (ds *descriptors) abandon(seg *segment) error {
	seg.dirty.Store(false)
	ds.inherited.forget(seg)
	return ds.close(seg)
}

// The methods below are called with mu held, and release it while they wait.

func (ds *descriptors) unlocked(f func()) {
	ds.mu.Unlock()
	defer ds.mu.Lock()
	f()
}

func (ds *descriptors) openFile(seg *segment, flag int) (err error) {
	seg.busy = true
	defer func() {
		seg.busy = false
		ds.changed.Broadcast()
	}()
	if err := ds.take(); err != nil {
		return err
	}
	var file *disk.File
	ds.unlocked(func() { file, err = ds.fs.OpenFile(seg.path, flag) })
	if err != nil {
		ds.taken--
		return err
	}
	seg.file, ds.open = file, append(ds.open, seg)
	return nil
}

// closeFile frees the descriptor even if the sync fails. A failure of the close
// itself is dropped: by then nothing unsynced is left for it to be about.
func (ds *descriptors) closeFile(seg *segment) (err error) {
	seg.busy = true
	for seg.users > 0 {
		ds.changed.Wait()
	}
	ds.unlocked(func() {
		err = ds.sync(seg)
		_ = seg.file.Close()
	})
	i := slices.Index(ds.open, seg)
	ds.open = slices.Delete(ds.open, i, i+1)
	ds.taken--
	seg.file, seg.busy = nil, false
	ds.changed.Broadcast()
	return err
}

// take claims one of the descriptors, and closes a file for it if it must.
func (ds *descriptors) take() error {
	for ds.taken == ds.limit {
		if victim := ds.victim(); victim == nil {
			ds.changed.Wait()
		} else if err := ds.closeFile(victim); err != nil {
			return err
		}
	}
	ds.taken++
	return nil
}

// victim picks the least recently used of the files that are cheapest to close.
// A sync costs far more than an open, so clean files go first. Those in use go last,
// but they do go, or a busy one could keep its descriptor from a waiter for ever.
func (ds *descriptors) victim() (best *segment) {
	const dirtyCost, inUseCost = 1 << 62, 1 << 63
	var least uint64
	for _, seg := range ds.open {
		cost := seg.lastUse
		if seg.dirty.Load() {
			cost += dirtyCost
		}
		if seg.users > 0 {
			cost += inUseCost
		}
		if !seg.busy && (best == nil || cost < least) {
			best, least = seg, cost
		}
	}
	return best
}
