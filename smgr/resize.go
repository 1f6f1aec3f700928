package smgr

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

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

// writePastEnd lengthens the fork to end with the page. The blocks skipped are
// left as holes, which read as zeros, since a pool writes new pages in any order.
func (f *forkFiles) writePastEnd(block uint32, page []byte) error {
	position := f.store.bytes(block)
	if f.inUse(position-f.size) > maxGap {
		return fmt.Errorf("the fork has %d pages, and a write may skip at most %d segments of %d", f.pages(), maxGap, f.store.segmentPages)
	}
	return f.grow(func() error { return f.append(position, page) })
}

// extend writes its zeros out, so that a full disk is found now and not when
// the pages are evicted.
func (f *forkFiles) extend(pages uint32) error {
	end, full := f.store.bytes(f.pages()+pages), f.store.segmentBytes()
	return f.grow(func() error {
		err := f.reach(0)
		for err == nil && f.size < end {
			err = f.append(f.size, zeros[:min(end-f.size, full-f.size%full, zeroChunk)])
		}
		return err
	})
}

// grow runs add on a fork that ends with a whole page, and takes back what it
// added if it fails.
func (f *forkFiles) grow(add func() error) error {
	whole := f.store.bytes(f.pages())
	if whole != f.size {
		// What lies beyond must read as zeros, not as the start of a torn page.
		if err := f.shrink(whole); err != nil {
			return err
		}
	}
	err := add()
	if err != nil && len(f.segments) > 0 && f.store.fuse.err() == nil {
		return errors.Join(err, f.shrink(whole))
	}
	return err
}

// append writes within one segment, at or after the end of the fork.
func (f *forkFiles) append(position int64, data []byte) error {
	if err := f.reach(int(position / f.store.segmentBytes())); err != nil {
		return err
	}
	if err := f.write(position, data); err != nil {
		return err
	}
	f.size = position + int64(len(data))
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
	if err := f.folder.syncNow(); err != nil {
		return err
	}
	if err := f.setLength(f.segments[n], length); err != nil {
		return err
	}
	f.size = int64(n)*f.store.segmentBytes() + length
	return f.store.files.sync(f.segments[n])
}

func (f *forkFiles) setLength(seg *segment, length int64) error {
	return f.store.files.change(seg, 0, func(file *disk.File) error { return file.Truncate(length) })
}

func (f *forkFiles) createSegment() error {
	seg := f.store.files.inherited.segment(f.path(len(f.segments)))
	create := func() error {
		return f.store.files.change(seg, os.O_CREATE|os.O_EXCL, func(*disk.File) error { return nil })
	}
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.folder.create(); err == nil {
			err = create()
		}
	}
	if err != nil {
		return err
	}
	f.folder.dirty.Store(true)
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
	f.known = err == nil
	return err
}

// removeFrom removes segment n and those after it, the last first, and each only
// when its successor is gone for good. The caller syncs the folder once more.
func (f *forkFiles) removeFrom(n int) error {
	for len(f.segments) > n {
		last := len(f.segments) - 1
		seg := f.segments[last]
		if err := f.folder.syncNow(); err != nil {
			return err
		}
		// Emptied first, the file has no writes left to lose, and can be closed
		// without a sync.
		if err := f.setLength(seg, 0); err != nil {
			return err
		}
		if err := f.store.files.abandon(seg); err != nil {
			return err
		}
		if err := f.store.files.fs.Remove(seg.path); err != nil {
			// It stays, so its emptying is a change for the next sync after all.
			return errors.Join(err, f.setLength(seg, 0))
		}
		f.folder.dirty.Store(true)
		f.segments = f.segments[:last]
	}
	return nil
}
