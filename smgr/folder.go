package smgr

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/bufmap/bufmap/internal/disk"
)

// namesPerLookup is how much of a new listing each lookup pays for. It keeps the
// work linear for a program that opens and closes every relation of a folder.
const namesPerLookup = 16

// A folder holds the relations of one database in one tablespace. It remembers the
// files that cannot be found by counting up from a fork's first.
type folder struct {
	*disk.Folder

	mu sync.Mutex
	// numbers has, for each series, the files that were listed or have been made since.
	// Some may have gone. It is nil until the first listing.
	numbers map[series]map[int64]struct{}
	// credit is the lookups since the last listing, in names, less the names it had.
	credit int
	// stale is set when a relation is closed, since it may then be changed by others.
	stale    bool
	listings int
}

// lookUp returns the numbers of a series' files, in order.
func (f *folder) lookUp(s series) ([]int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.credit = min(f.credit+namesPerLookup, 0); f.numbers == nil || f.stale && f.credit == 0 {
		if err := f.list(); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(f.numbers[s])), nil
}

func (f *folder) list() error {
	names, err := f.Names()
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	f.numbers, f.credit, f.stale = map[series]map[int64]struct{}{}, -len(names), false
	f.listings++
	for _, name := range names {
		if s, n, ok := parseName(name); ok {
			f.add(s, n)
		}
	}
	return nil
}

// note comes after a file has been made, in a folder that has been looked up.
func (f *folder) note(s series, n int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(s, n)
}

func (f *folder) add(s series, n int64) {
	if n == 0 && !s.markers {
		return // Most files are a first segment, which is found without us.
	}
	if f.numbers[s] == nil {
		f.numbers[s] = map[int64]struct{}{}
	}
	f.numbers[s][n] = struct{}{}
}

func (f *folder) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stale = true
}
