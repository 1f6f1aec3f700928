package pagefile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Size returns the number of pages in the file now. Pages that are only in a buffer pool
// do not count.
func (s *Store) Size() (pages uint64, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err = s.usable(); err == nil {
		pages, err = s.presentSize()
	}
	return pages, s.explain(err, "sizing")
}

// presentSize asks the system if another store may be writing the file.
func (s *Store) presentSize() (uint64, error) {
	if !s.config.ReadOnly {
		return s.size.Load(), nil
	}
	length, err := s.file.Size()
	if err != nil {
		return 0, err
	}
	if length > 0 && s.formatUnknown {
		return 0, errors.New("the file was empty and had no record at Open, so its page size is unknown; open it again")
	}
	size := uint64(length / s.offset(1))
	s.size.Store(size)
	return size, nil
}

// Extend adds zeroed pages and returns the number of the first. Callers at the same
// time get different pages. The pages take their room on disk now, and are durable
// after the next Sync. If it fails, it takes back what it had added.
func (s *Store) Extend(pages uint64) (first uint64, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.growing.Lock()
	defer s.growing.Unlock()
	first = s.size.Load()
	if err = cmp.Or(s.writable(), s.checkReach(first, pages)); err == nil && pages > 0 {
		// The zeros are written out, so that a full disk is found now and not when the
		// pages are evicted.
		err = s.changeUpTo(first+pages, func() error { return s.writeZeros(first, pages) })
	}
	if err != nil {
		return 0, s.explain(err, "extending")
	}
	return first, nil
}

// Truncate durably cuts the file to its first pages. More pages than it has is
// [ErrPastEnd]. Drop the later pages from the buffer pool first, or writing one of
// them will lengthen the file again.
func (s *Store) Truncate(pages uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.explain(s.truncate(pages), "truncating")
}

func (s *Store) truncate(pages uint64) error {
	if err := s.writable(); err != nil {
		return err
	}
	if size := s.size.Load(); pages > size {
		return fmt.Errorf("%d pages is %w", pages, pastEnd(size))
	}
	if err := s.setSize(pages); err != nil {
		return err
	}
	s.size.Store(pages)
	s.unsynced.MarkDirty()
	return s.sync()
}

func (s *Store) setSize(pages uint64) error {
	if err := s.checkUncut(pages); err != nil {
		return err
	}
	return s.file.Truncate(s.offset(pages))
}

// checkUncut comes before a change that leaves the first pages as they are. It must
// not fill in with zeros what another program has cut off.
func (s *Store) checkUncut(pages uint64) error {
	length, err := s.file.Size()
	if err != nil {
		return err
	}
	if had := s.offset(min(pages, s.size.Load())); length < had {
		return fmt.Errorf("%w: it has been cut to %d bytes, and had at least %d", ErrShortFile, length, had)
	}
	return nil
}

// checkReach refuses pages whose offsets would overflow.
func (s *Store) checkReach(first, count uint64) error {
	if most := uint64(math.MaxInt64 / s.offset(1)); first > most || count > most-first {
		return fmt.Errorf("a file has at most %d pages of %d bytes", most, s.PageSize())
	}
	return nil
}

// changeUpTo runs write on a file of at least end pages, and leaves it to be synced.
// So does a write that fails, which may have done part of its work. If the file has
// fewer pages, the caller holds growing.
func (s *Store) changeUpTo(end uint64, write func() error) error {
	defer s.unsynced.MarkDirty()
	size := s.size.Load()
	if end <= size {
		return write()
	}
	if err := s.setSize(end); err != nil { // invariant 1
		return err
	}
	err := write()
	if err != nil {
		undoErr := s.file.Truncate(s.offset(size))
		if undoErr == nil {
			return err
		}
		err = errors.Join(err, undoErr) // The pages stay, so they count.
	}
	s.size.Store(end)
	return err
}
