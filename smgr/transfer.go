package smgr

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/bufmap/bufmap/internal/disk"
)

// The methods in this file move pages. They run under the relation's lock, which for
// pages that the fork holds may be shared.

// locate returns the segment that a byte of the fork is in, and where.
func (f *forkFiles) locate(position int64) (*disk.Handle, int64) {
	return f.segments[position/f.store.segmentBytes()], position % f.store.segmentBytes()
}

// bySegment cuts a run of count pages at the ends of segments. It calls do with each
// piece's position in the fork and its bounds in the run, until that fails.
func (f *forkFiles) bySegment(block uint32, count int, do func(position int64, from, to int) error) error {
	perSegment := uint32(f.store.segmentPages)
	for from := 0; from < count; {
		n := min(count-from, int(perSegment-block%perSegment))
		if err := do(f.store.bytes(block), from, from+n); err != nil {
			return err
		}
		block, from = block+uint32(n), from+n
	}
	return nil
}

func (f *forkFiles) read(first uint32, pages [][]byte) error {
	if block := f.markerAmong(first, len(pages)); block >= 0 {
		return fmt.Errorf("%w: it ended inside block %d, which has not been written since, as %s records",
			ErrShortFile, block, f.folder.Path(f.markerNames().name(block)))
	}
	if f.store.bytes(first+uint32(len(pages)-1)) >= f.size {
		return f.pastEnd()
	}
	return f.bySegment(first, len(pages), func(position int64, from, to int) error {
		return f.readAt(position, pages[from:to])
	})
}

// readAt reads within one segment, which must exist.
func (f *forkFiles) readAt(position int64, buffers [][]byte) error {
	seg, offset := f.locate(position)
	flag := os.O_RDWR // A write is likely to follow.
	if f.store.readOnly {
		flag = os.O_RDONLY
	}
	seg.NoteSeen()
	file, err := seg.Acquire(flag)
	if err != nil {
		return err
	}
	defer seg.Release()
	n, err := file.ReadRun(buffers, offset)
	if pageSize := int64(f.store.pageSize); errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %s has %d of the page's %d bytes, at block %d",
			ErrShortFile, seg.Path(), n%pageSize, pageSize, (position+n)/pageSize)
	}
	return err
}

// overwrite writes pages that lie within the fork's size.
func (f *forkFiles) overwrite(first uint32, pages [][]byte) error {
	return f.bySegment(first, len(pages), func(position int64, from, to int) error {
		return f.writeAt(position, pages[from:to])
	})
}

// writeAt writes within one segment, which must exist.
func (f *forkFiles) writeAt(position int64, buffers [][]byte) error {
	seg, offset := f.locate(position)
	return change(seg, 0, func(file *disk.File) error {
		if err := f.checkUncut(file, position-offset, offset); err != nil {
			return err
		}
		_, err := file.WriteRun(buffers, offset)
		return err
	})
}

// checkUncut comes before a change that leaves the first bytes of a segment, which
// begins at start, as they are. It must not fill in with zeros what another program
// has cut off since the fork was sized (invariant 2).
func (f *forkFiles) checkUncut(file *disk.File, start, bytes int64) error {
	length, err := file.Size()
	if had := min(bytes, f.size-start); err == nil && length < had {
		return fmt.Errorf("%w: %s has been cut to %d bytes, and had at least %d", ErrShortFile, file.Name(), length, had)
	}
	return err
}

// change runs do on a segment's file, and leaves it to be synced. So does a do that
// fails, which may have done part of its work.
func change(seg *disk.Handle, extraFlag int, do func(*disk.File) error) error {
	file, err := seg.AcquireToChange(extraFlag)
	if err != nil {
		return err
	}
	defer seg.Release()
	defer seg.MarkDirty()
	return do(file)
}
