package slrucore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/bufmap/bufmap/internal/disk"
)

// maxWriters is the number of files that may await a sync. A write to one more
// syncs them first (rule 6).
const maxWriters = 64

// A batch is the files written since the last sync began.
type batch struct {
	writers  map[int64]*writer // by segment
	inFlight sync.WaitGroup
}

func newBatch() *batch { return &batch{writers: map[int64]*writer{}} }

// A writer is a descriptor of a batch.
type writer struct {
	file *disk.File
	// writes counts those in flight and those that succeeded, under store.mu.
	writes int64
}

func (s *store) write(page int64, from *buffer) error {
	segment := segmentOf(page)
	for {
		if err := s.broken(); err != nil {
			return err
		}
		b, file, err := s.beginWrite(segment)
		if err != nil {
			return writeFailure(page, err)
		}
		if b != nil {
			err := writePage(file, page, from)
			s.endWrite(b, segment, err)
			return err
		}
		if err := s.sync(); err != nil {
			return err
		}
	}
}

// beginWrite enters a write in the pending batch. It returns no batch if that
// is full.
func (s *store) beginWrite(segment int64) (*batch, *disk.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.pending
	w := b.writers[segment]
	if w == nil {
		if len(b.writers) == maxWriters {
			return nil, nil, nil
		}
		file, err := s.fs.OpenFile(s.path(segment), os.O_WRONLY)
		if errors.Is(err, fs.ErrNotExist) {
			s.folderChanged = true
			file, err = s.fs.OpenFile(s.path(segment), os.O_WRONLY|os.O_CREATE)
		}
		if err != nil {
			return nil, nil, err
		}
		w = &writer{file: file}
		b.writers[segment] = w
	}
	w.writes++
	b.inFlight.Add(1)
	return b, w.file, nil
}

func (s *store) endWrite(b *batch, segment int64, err error) {
	defer b.inFlight.Done()
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := b.writers[segment]
	if w.writes--; w.writes == 0 {
		// Nothing rests on this descriptor. Syncing it could only turn a failure
		// that can be retried into a final one.
		_ = w.file.Close()
		delete(b.writers, segment)
	}
}

// writePage keeps rule 8. Pages reach a file in any order, and the gap below
// one reads as zeros: the first state of a page that is still in the cache.
func writePage(file *disk.File, page int64, from *buffer) error {
	const last = PageSize - 1
	offset := offsetOf(page)
	size, err := file.Size()
	if err == nil && size <= offset+last {
		if size < offset && size%PageSize != 0 {
			// The gap would pass for the lost end of the partial page.
			return shortFile(file.Name(), page, size)
		}
		// A full disk or a kill can stop a page's write halfway, but not a byte's.
		_, err = file.WriteAt(from[last:], offset+last)
	}
	if err == nil {
		_, err = file.WriteAt(from[:], offset)
	}
	if err != nil {
		return writeFailure(page, err)
	}
	return nil
}

func writeFailure(page int64, err error) error {
	return failure(fmt.Sprintf("writing page %d, which stays in the cache", page), err)
}

// sync makes durable every write and removal that has returned, and closes the
// descriptors written through. Later writes go on meanwhile, in a new batch.
func (s *store) sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()

	s.mu.Lock()
	b, folderChanged := s.pending, s.folderChanged
	s.pending, s.folderChanged = newBatch(), false
	s.mu.Unlock()

	b.inFlight.Wait()
	for segment, w := range b.writers {
		s.syncAndClose(segment, w.file)
	}
	err := s.syncInherited()
	if folderChanged {
		err = cmp.Or(err, s.syncFolder())
	}
	return cmp.Or(s.broken(), err)
}

func (s *store) syncAndClose(segment int64, file *disk.File) {
	s.noteSync(file.Sync())
	s.noteSync(file.Close())
	s.inherited.noteSynced(segment)
}

// syncFolder returns an error only if no sync was tried, as when descriptors run
// out. Then none has failed, and the next call tries again.
func (s *store) syncFolder() error {
	err := s.fs.SyncDir(s.dir)
	if err != nil && !disk.IsSyncFailure(err) {
		s.noteFolderChange()
		return failure("syncing the folder", err)
	}
	s.noteSync(err)
	return nil
}

func (s *store) noteFolderChange() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folderChanged = true
}

// noteSync keeps the first failure (rule 7).
func (s *store) noteSync(err error) {
	if err == nil {
		return
	}
	const loss = "changes since the last flush may be lost; reopen the cache and redo them"
	final := fmt.Errorf("%w: %w: %s", ErrSyncFailed, err, loss)
	if disk.IsFull(err) {
		final = fmt.Errorf("%w (%w)", final, ErrDiskFull)
	}
	s.syncFailure.CompareAndSwap(nil, &final)
}

// broken returns the error of the sync that failed, if one has.
func (s *store) broken() error {
	if err := s.syncFailure.Load(); err != nil {
		return *err
	}
	return nil
}
