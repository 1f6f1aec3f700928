package smgr

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/bufmap/bufmap/internal/disk"
)

// forkFiles is what the store knows of one fork. Its fields change only under
// the relation's exclusive lock.
type forkFiles struct {
	// known is set while the fields describe the files. After a failed change of
	// size it is cleared, since only the disk knows how far the change got.
	known  bool
	number uint32
	// size is in bytes. After a crash it may end inside a page.
	size int64
	// segments has one for each file up to the first that is missing, and so none if
	// the fork does not exist. Empty ones may follow the end, as PostgreSQL's
	// truncation leaves them.
	segments []*disk.Handle
	// strays are the numbers of the files behind a missing one.
	strays []int64
	// shortBlocks are the blocks that have a marker (invariant 2).
	shortBlocks []int64
	*Relation
}

func (f *forkFiles) pages() uint32 { return uint32(f.size / int64(f.store.pageSize)) }

// holds reports whether the whole of some blocks is known to be in the files.
func (f *forkFiles) holds(first uint32, count int) bool {
	return f.known && f.store.bytes(first+uint32(count)) <= f.size && f.markerAmong(first, count) < 0
}

func (f *forkFiles) segmentNames() series { return series{relation: f.file.Relation, fork: f.number} }

func (f *forkFiles) path(segment int64) string { return f.folder.Path(f.segmentNames().name(segment)) }

func (f *forkFiles) handle(segment int64) *disk.Handle {
	return f.folder.Handle(f.segmentNames().name(segment))
}

// errDamaged is a fork that breaks invariant 1. No crash leaves one, so its
// segments are somebody's data, and are neither hidden nor overwritten.
var errDamaged = errors.New("the fork is damaged, or has another segment size")

// load learns the fork's files and size, unless they are known. With errDamaged
// it has still listed the files.
func (f *forkFiles) load() error {
	if f.known {
		return nil
	}
	var damage error
	for _, step := range [...]func() error{f.loadSegments, f.loadStrays, f.loadMarkers} {
		err := step()
		if err != nil && !errors.Is(err, errDamaged) {
			return err
		}
		damage = cmp.Or(damage, err)
	}
	f.known = damage == nil
	f.noteSizeSeen()
	return damage
}

// reload is load for a fork that another program may be changing. It closes the files,
// since a name may now lead to a new one.
func (f *forkFiles) reload() error {
	if len(f.segments) > 0 {
		f.folder.expire()
	}
	f.known = false
	if err := f.closeFrom(0); err != nil {
		return err
	}
	// If the writer fills a segment and starts the next while we look, the first seems
	// short. Real damage stays where it is.
	for size := int64(-1); ; size = f.size {
		if err := f.load(); !errors.Is(err, errDamaged) || f.size == size {
			return err
		}
	}
}

func (f *forkFiles) loadSegments() (damage error) {
	full := f.store.segmentBytes()
	f.size = 0
	for n := int64(0); ; n++ {
		info, err := os.Stat(f.path(n))
		if errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(f.closeFrom(int(n)), damage)
		} else if err != nil {
			return err
		}
		switch size := info.Size(); {
		case damage != nil:
		case !info.Mode().IsRegular():
			damage = fmt.Errorf("%w: %s is not a file", errDamaged, f.path(n))
		case size > full:
			damage = fmt.Errorf("%w: %s has %d bytes, and a segment at most %d", errDamaged, f.path(n), size, full)
		case size > 0 && f.size != n*full:
			damage = fmt.Errorf("%w: %s holds data, but a segment before it has under %d bytes", errDamaged, f.path(n), full)
		default:
			f.size += size
		}
		if n == int64(len(f.segments)) {
			f.segments = append(f.segments, f.handle(n))
		}
	}
}

func (f *forkFiles) loadStrays() (damage error) {
	numbers, err := f.folder.lookUp(f.segmentNames())
	if err != nil {
		return err
	}
	missing := int64(len(f.segments))
	f.strays = nil
	for _, n := range numbers {
		// No block lies in a copy that somebody has named by its date.
		if n <= missing || n > (maxPages-1)/int64(f.store.segmentPages) {
			continue
		}
		info, err := os.Stat(f.path(n))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		f.strays = append(f.strays, n)
		if damage == nil && info.Size() > 0 {
			damage = fmt.Errorf("%w: %s is missing, but %s holds data; restore the one, or delete the other "+
				"if it is left from a removed relation", errDamaged, f.path(missing), f.path(n))
		}
	}
	return damage
}

// noteSizeSeen queues what the fork's size rests on for the next sync: the folder's
// names, and the segments from the last with data. Those before it are durably full
// (invariant 1).
func (f *forkFiles) noteSizeSeen() {
	f.folder.NoteSeen()
	for _, seg := range f.segments[max(f.inUse(f.size)-1, 0):] {
		seg.NoteSeen()
	}
}

// closeFrom closes and forgets segment n and those after it.
func (f *forkFiles) closeFrom(n int) (err error) {
	for _, seg := range f.segments[n:] {
		err = cmp.Or(err, seg.Close())
	}
	f.segments = f.segments[:n]
	return err
}

func (f *forkFiles) checkExists() error {
	if len(f.segments) == 0 {
		return fmt.Errorf("%s: %w", f.path(0), fs.ErrNotExist)
	}
	return nil
}

func (f *forkFiles) pastEnd() error {
	if err := f.checkExists(); err != nil {
		return fmt.Errorf("%w of the fork: %w", ErrPastEnd, err)
	}
	return fmt.Errorf("%w of the fork, which has %d pages", ErrPastEnd, f.pages())
}
