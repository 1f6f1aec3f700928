package slrucore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/bufmap/bufmap/internal/disk"
)

func (s *store) read(page int64, into *buffer) error {
	if err := s.broken(); err != nil {
		return err
	}
	err := s.readFile(page, into)
	if s.recovery && errors.Is(err, ErrNoPage) {
		*into = buffer{}
		return nil
	}
	return err
}

func (s *store) readFile(page int64, into *buffer) error {
	h := s.known(segmentOf(page))
	if h == nil {
		// A segment that is not there gets no handle, since nothing would remove it.
		if _, err := os.Stat(s.folder.Path(s.naming.name(segmentOf(page)))); err != nil {
			return readFailure(page, err)
		}
		h = s.handle(segmentOf(page))
	}
	h.NoteSeen()
	file, err := h.Acquire(os.O_RDONLY)
	if err != nil {
		return readFailure(page, err)
	}
	if _, err = file.ReadAt(into[:], offsetOf(page)); errors.Is(err, io.EOF) {
		err = pastEnd(file, page)
	} else if err != nil {
		err = readFailure(page, err)
	}
	release(h, err)
	return err
}

// release ends a transfer. After a failure the next one opens the file again, in case
// it has been replaced, unless that would cost a sync.
func release(h *disk.Handle, err error) {
	h.Release()
	if err != nil {
		h.CloseIdle()
	}
}

func readFailure(page int64, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: page %d: %w", ErrNoPage, page, err)
	}
	return failure(fmt.Sprintf("reading page %d", page), err)
}

// pastEnd tells a page that was never written from one that was cut off. We
// leave only whole pages (rule 8), so a partial one is damage.
func pastEnd(file *disk.File, page int64) error {
	size, err := file.Size()
	switch {
	case err != nil:
		return readFailure(page, err)
	case size%PageSize != 0:
		return shortFile(file.Name(), page, size)
	}
	return fmt.Errorf("%w: page %d: %s ends before it", ErrNoPage, page, file.Name())
}
