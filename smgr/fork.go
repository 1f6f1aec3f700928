package smgr

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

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
	// segments has one for each file, and none if the fork does not exist. Empty
	// ones may follow the end, as PostgreSQL's truncation leaves them.
	segments []*segment
	*Relation
}

func (f *forkFiles) pages() uint32 { return uint32(f.size / int64(f.store.pageSize)) }

// holds reports whether the whole of a block is known to be in the files.
func (f *forkFiles) holds(block uint32) bool { return f.known && f.store.bytes(block+1) <= f.size }

func (f *forkFiles) path(segment int) string {
	return filepath.Join(f.folder.path, segmentName(f.file.Relation, f.number, segment))
}

// locate returns the segment that a byte of the fork is in, and where.
func (f *forkFiles) locate(position int64) (*segment, int64) {
	return f.segments[position/f.store.segmentBytes()], position % f.store.segmentBytes()
}

// errDamaged is a fork that breaks invariant 1. No crash leaves one, so its
// segments are somebody's data, and are neither hidden nor overwritten.
var errDamaged = errors.New("the fork is damaged, or has another segment size")

// load learns the fork's files and size, unless they are known. With errDamaged
// it has still listed the files.
func (f *forkFiles) load() (damage error) {
	if f.known {
		return nil
	}
	full := f.store.segmentBytes()
	f.size = 0
	n := 0
	for ; ; n++ {
		info, err := os.Stat(f.path(n))
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return err
		}
		switch size := info.Size(); {
		case damage != nil:
		case !info.Mode().IsRegular():
			damage = fmt.Errorf("%w: %s is not a file", errDamaged, f.path(n))
		case size > full:
			damage = fmt.Errorf("%w: %s has %d bytes, and a segment at most %d", errDamaged, f.path(n), size, full)
		case size > 0 && f.size != int64(n)*full:
			damage = fmt.Errorf("%w: %s holds data, but a segment before it has under %d bytes", errDamaged, f.path(n), full)
		default:
			f.size += size
		}
		if n == len(f.segments) {
			f.segments = append(f.segments, f.store.files.inherited.segment(f.path(n)))
		}
	}
	if err := f.closeFrom(n); err != nil {
		return err
	}
	f.known = damage == nil
	f.noteSizeSeen()
	return damage
}

// noteSizeSeen marks what the fork's size rests on for the next sync (invariant
// 5): the folder's names, and the segments from the last with data. Those before
// it are durably full (invariant 1).
func (f *forkFiles) noteSizeSeen() {
	if f.store.readOnly {
		return
	}
	f.folder.noteSeen()
	for _, seg := range f.segments[max(f.inUse(f.size)-1, 0):] {
		f.store.files.inherited.noteSeen(seg)
	}
}

// closeFrom closes and forgets segment n and those after it.
func (f *forkFiles) closeFrom(n int) (err error) {
	for _, seg := range f.segments[n:] {
		err = cmp.Or(err, f.store.files.close(seg))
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
		return fmt.Errorf("%w: %w", ErrPastEnd, err)
	}
	return fmt.Errorf("%w, which has %d pages", ErrPastEnd, f.pages())
}

func (f *forkFiles) read(block uint32, page []byte) error {
	position := f.store.bytes(block)
	if position >= f.size {
		return f.pastEnd()
	}
	seg, offset := f.locate(position)
	f.store.files.inherited.noteSeen(seg)
	file, err := f.store.files.acquire(seg, 0)
	if err != nil {
		return err
	}
	defer f.store.files.release(seg)
	n, err := file.ReadAt(page, offset)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %s has %d of the page's %d bytes", ErrShortFile, seg.path, n, len(page))
	}
	return err
}

// write writes within one segment, which must exist.
func (f *forkFiles) write(position int64, data []byte) error {
	seg, offset := f.locate(position)
	return f.store.files.change(seg, 0, func(file *disk.File) error {
		_, err := file.WriteAt(data, offset)
		return err
	})
}
