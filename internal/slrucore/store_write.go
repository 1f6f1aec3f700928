package slrucore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/bufmap/bufmap/internal/disk"
)

func (s *store) write(page int64, from *buffer) error {
	if err := s.broken(); err != nil {
		return err
	}
	if err := s.lock.Keep(); err != nil {
		return writeFailure(page, err)
	}
	h := s.handle(segmentOf(page))
	file, err := h.AcquireToChange(0)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = h.AcquireToChange(os.O_CREATE)
	}
	if err != nil {
		return writeFailure(page, err)
	}
	// Nothing rests on a write that failed, since its page stays dirty. A sync for it
	// could only turn a failure that can be retried into a final one.
	if err = writePage(file, page, from); err == nil {
		h.MarkDirty()
	}
	release(h, err)
	return err
}

// writePage keeps rule 8. Pages reach a file in any order, and the gap below
// one reads as zeros: the first state of a page that is still in the cache.
func writePage(file *disk.File, page int64, from *buffer) error {
	const last = PageSize - 1
	offset := offsetOf(page)
	size, err := file.Size()
	if err == nil && size <= offset+last {
		if size < offset && size%PageSize != 0 {
			// The gap would pass for the lost end of the partial page.
			return shortFile(file.Name(), page, size)
		}
		// A full disk or a kill can stop a page's write halfway, but not a byte's.
		_, err = file.WriteAt(from[last:], offset+last)
	}
	if err == nil {
		_, err = file.WriteAt(from[:], offset)
	}
	if err != nil {
		return writeFailure(page, err)
	}
	return nil
}

func writeFailure(page int64, err error) error {
	return failure(fmt.Sprintf("writing page %d, which stays in the cache", page), err)
}
