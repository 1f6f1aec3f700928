package slrucore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/bufmap/bufmap/internal/disk"
)

// maxReaders is the number of read-only descriptors kept between reads.
const maxReaders = 64

// A reader is a read-only descriptor. A read takes it out of store.readers and
// puts it back, so no read waits for another and none has its file closed.
type reader struct {
	segment int64
	file    *disk.File
}

func (r *reader) close() {
	if r != nil {
		_ = r.file.Close() // nothing was written through it
	}
}

func (s *store) closeReaders() {
	for i := range s.readers {
		s.readers[i].Swap(nil).close()
	}
}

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
	segment := segmentOf(page)
	home := &s.readers[segment%maxReaders]
	r := home.Swap(nil)
	if r == nil || r.segment != segment {
		r.close()
		file, err := s.fs.OpenFile(s.path(segment), os.O_RDONLY)
		if err != nil {
			return readFailure(page, err)
		}
		s.inherited.noteRead(segment)
		r = &reader{segment, file}
	}
	_, err := r.file.ReadAt(into[:], offsetOf(page))
	if err == nil {
		home.Swap(r).close()
		return nil
	}
	defer r.close() // the next read sees a file that has been replaced
	if errors.Is(err, io.EOF) {
		return pastEnd(r.file, page)
	}
	return readFailure(page, err)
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
