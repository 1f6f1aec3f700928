package slrucore

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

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

// A store is a folder of segment files. Its caller never has two transfers of
// one page in flight, nor any in a segment that it is removing.
type store struct {
	fs       disk.FS
	dir      string
	naming   naming
	recovery bool
	// syncFailure is set once and for all (rule 7).
	syncFailure atomic.Pointer[error]
	_           gap

	readers   [maxReaders]atomic.Pointer[reader]
	inherited inheritance

	// syncing is held while a batch is synced, so that a sync which finds
	// nothing to do still waits for the one before it, and learns its fate.
	syncing sync.Mutex

	mu      sync.Mutex
	pending *batch
	// folderChanged says that a name has come or gone since the folder's sync.
	folderChanged bool
}

func openStore(c Config) (*store, error) {
	// The folder must not move if the process changes its own.
	dir, err := filepath.Abs(c.Dir)
	if err == nil && !c.ReadOnly {
		err = c.FS.MkdirAll(dir)
	}
	var entries []os.DirEntry
	if err == nil {
		entries, err = os.ReadDir(dir)
	}
	if err != nil {
		return nil, failure("opening "+c.Dir, err)
	}
	ours, other := shortNames, longNames
	if c.LongNames {
		ours, other = other, ours
	}
	inherited := map[int64]bool{}
	for _, e := range entries {
		if segment, ok := ours.parse(e.Name()); ok && !c.ReadOnly {
			inherited[segment] = false
		}
		if _, ok := other.parse(e.Name()); ok {
			return nil, fmt.Errorf("slru: LongNames is %t, but %s holds the segment %s; it must be %t",
				c.LongNames, c.Dir, e.Name(), !c.LongNames)
		}
	}
	return &store{
		fs: c.FS, dir: dir, naming: ours, recovery: c.Recovery, pending: newBatch(),
		inherited: inheritance{wasRead: inherited}, folderChanged: !c.ReadOnly, // rule 9
	}, nil
}

func (s *store) path(segment int64) string { return filepath.Join(s.dir, s.naming.name(segment)) }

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
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, failure("listing segments", err)
	}
	var segments []int64
	for _, e := range entries {
		if segment, ok := s.naming.parse(e.Name()); ok {
			segments = append(segments, segment)
		}
	}
	return segments, nil
}

// remove removes segments in order, up to the first failure, and returns those
// that are left. The next sync makes the removals durable.
func (s *store) remove(segments []int64) (left []int64, err error) {
	if len(segments) == 0 {
		return nil, nil
	}
	// A descriptor that outlived its file would serve old pages and swallow new
	// ones. Those with writes are synced like any other, as a removal may fail.
	s.closeReaders()
	if err := s.sync(); err != nil {
		return segments, err
	}
	defer s.noteFolderChange()
	for i, segment := range segments {
		if err := s.fs.Remove(s.path(segment)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return segments[i:], failure("truncating", err)
		}
	}
	return nil, nil
}
