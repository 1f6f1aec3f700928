package slrucore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"sync"

	"github.com/bufmap/bufmap/internal/disk"
)

// The file format, which is PostgreSQL's.
const (
	PageSize     = 8192
	SegmentPages = 32

	shortDigits     = 4 // at least
	longDigits      = 15
	maxShortSegment = 0xFFFFFF
)

func segmentOf(page int64) int64    { return page / SegmentPages }
func firstPage(segment int64) int64 { return segment * SegmentPages }
func offsetOf(page int64) int64     { return page % SegmentPages * PageSize }

// A naming is one of the two ways to name segment files.
type naming struct {
	digits  int
	maxPage int64
}

var (
	shortNames = naming{shortDigits, (maxShortSegment+1)*SegmentPages - 1}
	longNames  = naming{longDigits, math.MaxInt64}
)

func (n naming) name(segment int64) string { return fmt.Sprintf("%0*X", n.digits, segment) }

// parse accepts only what name returns, so no other file is ever touched.
func (n naming) parse(name string) (segment int64, ok bool) {
	segment, err := strconv.ParseInt(name, 16, 64)
	return segment, err == nil && segment >= 0 && segment <= segmentOf(n.maxPage) && n.name(segment) == name
}

// segments returns the segments that some of a folder's names stand for.
func (n naming) segments(names []string) (segments []int64) {
	for _, name := range names {
		if segment, ok := n.parse(name); ok {
			segments = append(segments, segment)
		}
	}
	return segments
}

// maxOpenFiles bounds a store's descriptors, but for the one that holds its lock.
const maxOpenFiles = 128

// A store is a folder of segment files. Its caller never has two transfers of
// one page in flight, nor any in a segment that it is removing.
type store struct {
	dir      string
	naming   naming
	recovery bool
	files    *disk.Cache
	folder   *disk.Folder
	syncErr  disk.StickyError // rule 7
	lock     *disk.FolderLock // nil if read-only
	_        gap

	mu       sync.Mutex
	segments map[int64]*disk.Handle
}

// openStore also returns the segments that it found.
func openStore(c Config) (*store, []int64, error) {
	s := &store{recovery: c.Recovery, segments: map[int64]*disk.Handle{}}
	var segments []int64
	err := s.open(c)
	if err == nil {
		segments, err = s.listFirst(c)
	}
	if err != nil {
		s.lock.Unlock()
		return nil, nil, failure("opening "+c.Dir, err)
	}
	return s, segments, nil
}

func (s *store) open(c Config) (err error) {
	// The folder must not move if the process changes its own.
	if s.dir, err = disk.Resolve(c.Dir); err != nil {
		return err
	}
	s.files = disk.NewCache(disk.CacheConfig{
		FS: c.FS, Limit: maxOpenFiles, SyncErr: &s.syncErr, ReadOnly: c.ReadOnly, CloseSynced: true,
	})
	s.folder = s.files.NewFolder(s.dir)
	if !c.ReadOnly {
		if err := disk.CheckNoServer(s.dir); err != nil {
			return err
		}
		if err := s.folder.Create(); err != nil {
			return err
		}
		if s.lock, err = disk.LockFolder(s.dir, "slru"); err != nil {
			return err
		}
	}
	return nil
}

// listFirst sets the naming, and refuses a folder that has segments of the other one.
func (s *store) listFirst(c Config) ([]int64, error) {
	s.folder.NoteSeen() // rule 9
	names, err := s.folder.Names()
	if err != nil {
		return nil, err
	}
	other := longNames
	if s.naming = shortNames; c.LongNames {
		s.naming, other = other, s.naming
	}
	if found := other.segments(names); len(found) > 0 {
		return nil, fmt.Errorf("LongNames is %t, but %s holds the segment %s; it must be %t", c.LongNames, c.Dir, other.name(found[0]), !c.LongNames)
	}
	return s.naming.segments(names), nil
}

// closeFiles frees every descriptor but the lock's. The store stays usable.
func (s *store) closeFiles() error { return failure("closing", s.files.CloseFiles()) }

// sync makes durable every write and removal that has returned.
func (s *store) sync() error { return failure("syncing", s.files.Sync(context.Background())) }

// broken returns the error of the sync that failed, if one has.
func (s *store) broken() error { return failure("syncing", s.syncErr.Err()) }

// known returns a segment's handle, if it has one.
func (s *store) known(segment int64) *disk.Handle {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.segments[segment]
}

func (s *store) handle(segment int64) *disk.Handle {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.segments[segment] == nil {
		s.segments[segment] = s.folder.Handle(s.naming.name(segment))
	}
	return s.segments[segment]
}

// check refuses a page number that has no file name.
func (s *store) check(what string, page int64) error {
	switch {
	case page < 0:
		return fmt.Errorf("slru: %s is %d; it must be from 0 to %d", what, page, s.naming.maxPage)
	case page > s.naming.maxPage:
		return fmt.Errorf("slru: %s is %d; without LongNames it must be from 0 to %d", what, page, s.naming.maxPage)
	}
	return nil
}

// list returns the segments that have files.
func (s *store) list() ([]int64, error) {
	names, err := s.folder.Names()
	if err != nil {
		return nil, failure("listing segments", err)
	}
	return s.naming.segments(names), nil
}

// remove removes segments in order, up to the first failure, and returns those
// that are left. The next sync makes the removals durable.
func (s *store) remove(segments []int64) (left []int64, err error) {
	for i, segment := range segments {
		if err := s.removeOne(segment); err != nil {
			return segments[i:], failure("truncating", err)
		}
	}
	return nil, nil
}

func (s *store) removeOne(segment int64) error {
	if err := s.lock.Keep(); err != nil {
		return err
	}
	h := s.handle(segment)
	// Its writes are synced like any others, as the removal may fail.
	if err := h.Close(); err != nil {
		return err
	}
	if err := h.Remove(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.segments, segment)
	return nil
}
