package smgr

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/bufmap/bufmap/internal/disk"
)

// The methods in this file change a fork's size and keep invariant 1. They run
// under the relation's exclusive lock.

const (
	// maxGap is the most segments that one write may skip. Each costs a file and
	// two syncs, so a wild block number would otherwise take minutes.
	maxGap = 1024
	// zeroChunk is the most that an extension writes in one call.
	zeroChunk = 256 << 10
)

var zeros [zeroChunk]byte

// write is for a run that the fork may not hold. The blocks that it skips are left as
// holes, which read as zeros, since a pool writes new pages in any order.
func (f *forkFiles) write(first uint32, pages [][]byte) error {
	end := first + uint32(len(pages))
	if f.store.bytes(end) <= f.size {
		if err := f.overwrite(first, pages); err != nil {
			return err
		}
		return f.removeMarkers(first, end)
	}
	if f.inUse(max(f.store.bytes(first)-f.size, 0)) > maxGap {
		return fmt.Errorf("the fork has %d pages, and a write may skip at most %d segments of %d", f.pages(), maxGap, f.store.segmentPages)
	}
	return f.grow(first, end, func() error {
		return f.bySegment(first, len(pages), func(position int64, from, to int) error {
			return f.put(position, pages[from:to])
		})
	})
}

// extend writes its zeros out, so that a full disk is found now and not when
// the pages are evicted. A page that the fork ends in is the first of them.
func (f *forkFiles) extend(pages uint32) error {
	first := f.pages()
	end, full := f.store.bytes(first+pages), f.store.segmentBytes()
	piece, err := f.shortPiece()
	if err != nil {
		f.known = false // The file may have been cut again.
		return err
	}
	err = f.grow(first, first+pages, func() error {
		err := f.reach(0)
		for position := f.store.bytes(first); err == nil && position < end; {
			n := min(end-position, full-position%full, zeroChunk)
			err = f.put(position, [][]byte{zeros[:n]})
			position += n
		}
		return err
	})
	if err != nil && piece != nil && f.known && f.store.syncErr.Err() == nil {
		// Left as zeros, the piece would pass for one with nothing to lose.
		return errors.Join(err, f.writeAt(f.store.bytes(first), [][]byte{piece}))
	}
	return err
}

// grow runs add, which writes the blocks from first to before end, and takes back
// what it added if it fails.
func (f *forkFiles) grow(first, end uint32, add func() error) error {
	size := f.size
	err := f.removeMarkersBeyond() // A crash may have left some.
	if err == nil && first > f.pages() && f.store.bytes(f.pages()) != size {
		err = f.addMarker()
	}
	if err != nil {
		return err
	}
	if err = add(); err == nil {
		err = f.removeMarkers(first, end)
	}
	if err != nil && len(f.segments) > 0 && f.store.syncErr.Err() == nil && !errors.Is(err, ErrLocked) {
		return errors.Join(err, f.shrink(size))
	}
	return err
}

// put writes buffers of one length within one segment, which need not exist.
func (f *forkFiles) put(position int64, buffers [][]byte) error {
	if err := f.reach(int(position / f.store.segmentBytes())); err != nil {
		return err
	}
	if err := f.writeAt(position, buffers); err != nil {
		return err
	}
	f.size = max(f.size, position+int64(len(buffers))*int64(len(buffers[0])))
	return nil
}

// inUse returns the number of segments that size bytes take.
func (f *forkFiles) inUse(size int64) int {
	full := f.store.segmentBytes()
	return int(min((size+full-1)/full, math.MaxInt))
}

// reach makes segment n ready to take data.
func (f *forkFiles) reach(n int) error {
	for i := f.inUse(f.size); i <= n; i++ {
		if i > 0 {
			if err := f.settle(i-1, f.store.segmentBytes()); err != nil {
				return err
			}
		}
		if i == len(f.segments) {
			if err := f.createSegment(); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle makes segment n, with the given length, the durable end of the fork.
// The folder goes first: if a later segment has been removed, it must be gone
// for good before this one is short.
func (f *forkFiles) settle(n int, length int64) error {
	if err := f.folder.Sync(); err != nil {
		return err
	}
	if err := f.setLength(n, length); err != nil {
		return err
	}
	f.size = int64(n)*f.store.segmentBytes() + length
	return f.segments[n].Sync()
}

func (f *forkFiles) setLength(n int, length int64) error {
	return change(f.segments[n], 0, func(file *disk.File) error {
		if err := f.checkUncut(file, int64(n)*f.store.segmentBytes(), length); err != nil {
			return err
		}
		return file.Truncate(length)
	})
}

func (f *forkFiles) createSegment() error {
	n, flag := int64(len(f.segments)), os.O_CREATE|os.O_EXCL
	if slices.Contains(f.strays, n) {
		flag = os.O_CREATE // It is there, and empty.
	}
	seg := f.handle(n)
	create := func() error { return change(seg, flag, func(*disk.File) error { return nil }) }
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.folder.Create(); err == nil {
			err = create()
		}
	}
	if err != nil {
		return err
	}
	f.folder.note(f.segmentNames(), n)
	f.segments = append(f.segments, seg)
	return nil
}

// shrink durably cuts an existing fork to size bytes.
func (f *forkFiles) shrink(size int64) error {
	last := max(f.inUse(size)-1, 0)
	err := f.removeFrom(last + 1)
	if err == nil {
		err = f.settle(last, size-int64(last)*f.store.segmentBytes())
	}
	if err == nil {
		err = f.removeMarkersBeyond()
	}
	f.known = err == nil
	return err
}

// remove removes all the files of a fork that has been loaded, damaged or not. The
// caller syncs the folder once more.
func (f *forkFiles) remove() error {
	f.known = false
	for _, n := range slices.Backward(f.strays) {
		if n >= int64(len(f.segments)) {
			if err := f.removeFile(f.segmentNames().name(n)); err != nil {
				return err
			}
		}
	}
	if err := f.removeFrom(0); err != nil || len(f.shortBlocks) == 0 {
		return err
	}
	f.size = 0
	if err := f.folder.Sync(); err != nil { // A page goes before its marker.
		return err
	}
	return f.removeMarkersBeyond()
}

// removeFrom removes segment n and those after it, the last first, and each only
// when its successor is gone for good. The caller syncs the folder once more.
func (f *forkFiles) removeFrom(n int) error {
	for len(f.segments) > n {
		last := len(f.segments) - 1
		seg := f.segments[last]
		if err := f.folder.Sync(); err != nil {
			return err
		}
		// Emptied first, the file has no writes left to lose, and can be closed
		// without a sync.
		if err := f.setLength(last, 0); err != nil {
			return err
		}
		if err := seg.Remove(); err != nil {
			// It stays, so its emptying is a change for the next sync after all.
			return errors.Join(err, f.setLength(last, 0))
		}
		f.segments = f.segments[:last]
	}
	return nil
}
