package smgr

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"sync"

	"github.com/bufmap/bufmap/mapping"
)

// maxPages is the most pages in a fork. The largest block number is one less.
const maxPages = math.MaxUint32

// A Relation is a handle on one relation's forks. It is good for as long as its
// store is open: the table holds only a number for it, so entries may move, and
// a handle whose relation was closed or removed opens it again.
type Relation struct {
	store *Store

	// mu is held across I/O, beside which a faster lock would save nothing. After
	// a change of size it lets all waiting readers in at once, where an lwlock
	// would wake them one by one.
	mu    sync.RWMutex
	forks [forkCount]forkFiles
	// closed is set when the relation leaves the table. Its forks then stay
	// unknown, and calls pass to the table's relation for the same file, so that
	// a file's size is never kept in two places.
	closed bool

	file   mapping.RelFile
	folder *folder
}

func newRelation(s *Store, file mapping.RelFile, folder *folder) *Relation {
	r := &Relation{store: s, file: file, folder: folder}
	for i := range r.forks {
		r.forks[i] = forkFiles{Relation: r, number: uint32(i)}
	}
	return r
}

// Size returns the number of whole pages in a fork's files. Pages that are only
// in a buffer pool do not count. A fork with no file gives [fs.ErrNotExist].
//
// A writing store remembers the size. A ReadOnly one looks at the files each time,
// since another program may be changing them.
func (r *Relation) Size(fork uint32) (uint32, error) {
	if fork <= InitFork && !r.store.readOnly && r.store.syncErr.Err() == nil {
		r.mu.RLock()
		f := &r.forks[fork]
		ok, pages := f.known && len(f.segments) > 0, f.pages()
		r.mu.RUnlock()
		if ok {
			return pages, nil
		}
	}
	return r.loadSize(fork)
}

func (r *Relation) loadSize(number uint32) (pages uint32, err error) {
	err = r.withFork(number, func(f *forkFiles) error {
		pages = f.pages()
		return f.checkExists()
	})
	return pages, r.explain(err, "sizing", number)
}

// Extend adds zeroed pages to a fork and returns the block of the first. Callers
// at the same time get different blocks. It creates a fork that does not exist,
// even if pages is 0. The pages take their room on disk now, and are durable
// after the next [Store.Sync]. If it fails, it takes back what it had added.
//
// If the fork ends inside a page, which Size does not count, that page is the first
// to be handed out, and is zeroed like the others.
func (r *Relation) Extend(fork, pages uint32) (first uint32, err error) {
	err = r.changeFork(fork, func(f *forkFiles) error {
		if first = f.pages(); pages > maxPages-first {
			return fmt.Errorf("%d pages cannot be added to %d; a fork has at most %d", pages, first, uint32(maxPages))
		}
		return f.extend(pages)
	})
	if err != nil {
		return 0, r.explain(err, "extending", fork)
	}
	return first, nil
}

// Truncate durably cuts a fork to its first pages. More pages than it has is
// [ErrPastEnd]. A crash or an error leaves a size between the old and the new.
// Drop the later pages from the buffer pool first, or writing one of them will
// lengthen the fork again.
func (r *Relation) Truncate(fork, pages uint32) error {
	err := r.changeFork(fork, func(f *forkFiles) error {
		if pages > f.pages() || len(f.segments) == 0 {
			return fmt.Errorf("%d pages is %w", pages, f.pastEnd())
		}
		return f.shrink(r.store.bytes(pages))
	})
	return r.explain(err, "truncating", fork)
}

// Remove durably deletes the files of every fork, and closes the relation. If
// there are none it does nothing, so it can be repeated after a crash or an
// error. Drop the relation's pages from the buffer pool first, or writing one of
// them will create it again.
func (r *Relation) Remove() error {
	err := ErrReadOnly
	if !r.store.readOnly {
		err = r.exclusively((*Relation).remove)
	}
	return explain(err, "removing %s", relationName(r.file))
}

// remove takes the main fork last, so that a half-removed relation can be found.
func (r *Relation) remove() error {
	for i := forkCount - 1; i >= 0; i-- {
		f := &r.forks[i]
		f.known = false // A segment may have gone since.
		if err := f.load(); err != nil && !errors.Is(err, errDamaged) {
			return err
		}
		if err := f.remove(); err != nil {
			return err
		}
	}
	if err := r.folder.Sync(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return r.close()
}

// Close syncs and closes the relation's files, and frees its place in the table.
func (r *Relation) Close() error {
	return explain(r.exclusively((*Relation).close), "closing %s", relationName(r.file))
}

// close runs under the exclusive lock. It closes everything whatever fails.
func (r *Relation) close() (err error) {
	if r.closed {
		return nil
	}
	for i := range r.forks {
		r.forks[i].known = false
		err = cmp.Or(err, r.forks[i].closeFrom(0))
	}
	r.closed = true
	r.folder.expire()
	r.store.relations.forget(r.file)
	return err
}

func (r *Relation) readPages(number, first uint32, pages [][]byte) error {
	held, err := r.readIfHeld(number, first, pages)
	// A ReadOnly store's files may have been cut or removed by their writer.
	stale := r.store.readOnly && (errors.Is(err, ErrShortFile) || errors.Is(err, fs.ErrNotExist))
	if held && !stale {
		return err
	}
	return r.withFork(number, func(f *forkFiles) error { return f.read(first, pages) })
}

// readIfHeld reads, under the shared lock, pages that the fork is known to hold.
func (r *Relation) readIfHeld(number, first uint32, pages [][]byte) (held bool, err error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if f := &r.forks[number]; f.holds(first, len(pages)) {
		return true, f.read(first, pages)
	}
	return false, nil
}

func (r *Relation) writePages(number, first uint32, pages [][]byte) error {
	r.mu.RLock()
	if f := &r.forks[number]; !r.store.readOnly && f.holds(first, len(pages)) {
		defer r.mu.RUnlock()
		return f.overwrite(first, pages)
	}
	r.mu.RUnlock()
	return r.changeFork(number, func(f *forkFiles) error { return f.write(first, pages) })
}

// invalidateSize comes after a transfer has found a file short. It may have been cut since
// it was sized, and a later write must not hide that (invariant 2).
func (r *Relation) invalidateSize(number uint32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forks[number].known = false
}

func checkFork(fork uint32) error {
	if fork > InitFork {
		return fmt.Errorf("the fork must be from 0 to %d", InitFork)
	}
	return nil
}

// exclusively runs do under the lock of the open relation for r's file.
func (r *Relation) exclusively(do func(*Relation) error) (err error) {
	for r.mu.Lock(); r.closed; r.mu.Lock() {
		r.mu.Unlock()
		if r, err = r.store.relation(r.file); err != nil {
			return err
		}
	}
	defer r.mu.Unlock()
	if err := r.store.syncErr.Err(); err != nil {
		return err
	}
	return do(r)
}

// withFork runs do on a loaded fork, under the exclusive lock.
func (r *Relation) withFork(number uint32, do func(*forkFiles) error) error {
	if err := checkFork(number); err != nil {
		return err
	}
	return r.exclusively(func(r *Relation) error {
		f, load := &r.forks[number], (*forkFiles).load
		if r.store.readOnly {
			load = (*forkFiles).reload
		}
		if err := load(f); err != nil {
			return err
		}
		return do(f)
	})
}

// changeFork is withFork for a do that writes.
func (r *Relation) changeFork(number uint32, do func(*forkFiles) error) error {
	if r.store.readOnly {
		return ErrReadOnly
	}
	return r.withFork(number, do)
}

func (r *Relation) explain(err error, doing string, fork uint32) error {
	if err == nil {
		return nil
	}
	return explain(err, "%s %s fork %d", doing, relationName(r.file), fork)
}
