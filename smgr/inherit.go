package smgr

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
)

// An inheritance tracks the files that may hold a killed process's unsynced
// changes (invariant 5). One that is never looked at is left alone: nobody can
// have relied on it, and a folder may have thousands. A ReadOnly store's is the
// zero value, which tracks nothing.
type inheritance struct {
	mu sync.Mutex
	// segments outlive their relations, so that a file is synced for its past
	// only once, and has one sync lock (invariant 3).
	segments map[string]*segment
	// due has the segments that have been looked at, and are still inherited.
	due map[*segment]struct{}
}

// segment returns the segment for a path. Until its first sync even a new file
// counts as inherited, which costs nothing: it is dirty too.
func (h *inheritance) segment(path string) *segment {
	h.mu.Lock()
	defer h.mu.Unlock()
	seg := h.segments[path]
	if seg == nil {
		seg = &segment{path: path}
		if h.segments != nil {
			seg.inherited.Store(true)
			h.segments[path] = seg
		}
	}
	return seg
}

// noteSeen comes before a caller learns anything of the segment's file.
func (h *inheritance) noteSeen(seg *segment) {
	if !seg.inherited.Load() {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if seg.inherited.Load() {
		h.due[seg] = struct{}{}
	}
}

// noteSynced is called under the segment's sync lock.
func (h *inheritance) noteSynced(seg *segment) {
	h.mu.Lock()
	defer h.mu.Unlock()
	seg.inherited.Store(false)
	delete(h.due, seg)
}

// forget comes before a file is removed. It waits for a sync in progress, whose
// descriptor would stop the removal on Windows.
func (h *inheritance) forget(seg *segment) {
	seg.syncing.Lock()
	defer seg.syncing.Unlock()
	h.noteSynced(seg)
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.segments, seg.path)
}

func (h *inheritance) allDue() []*segment {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.due))
}

// syncInherited uses a descriptor of its own, since the segment's relation may be
// closed. A file that it could not open stays due.
func (ds *descriptors) syncInherited(seg *segment) error {
	return ds.borrow(func() error {
		seg.syncing.Lock()
		defer seg.syncing.Unlock()
		if err := ds.fuse.err(); err != nil || !seg.inherited.Load() {
			return err
		}
		file, err := ds.fs.OpenFile(seg.path, os.O_RDWR) // Windows syncs no other kind.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			ds.inherited.noteSynced(seg) // No store has been writing to it.
			return nil
		} else if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // as in closeFile
		return ds.syncFile(seg, file)
	})
}
