package slrucore

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// An inheritance is the files that Open found and that have not been synced
// since (rule 9). One that is never read is left alone: nobody can have relied
// on it, and a log may have thousands.
type inheritance struct {
	mu      sync.Mutex
	wasRead map[int64]bool // by segment
}

func (h *inheritance) noteRead(segment int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, inherited := h.wasRead[segment]; inherited {
		h.wasRead[segment] = true
	}
}

func (h *inheritance) noteSynced(segment int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.wasRead, segment)
}

// due returns the segments that have been read.
func (h *inheritance) due() (segments []int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for segment, read := range h.wasRead {
		if read {
			segments = append(segments, segment)
		}
	}
	return segments
}

// syncInherited returns an error only for a file that it could not open, which
// stays due.
func (s *store) syncInherited() error {
	for _, segment := range s.inherited.due() {
		// Windows syncs only a file that is open for writing.
		switch file, err := s.fs.OpenFile(s.path(segment), os.O_WRONLY); {
		case err == nil:
			s.syncAndClose(segment, file)
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
			s.inherited.noteSynced(segment) // no cache has been writing to it
		default:
			return failure("syncing a segment that was there at Open", err)
		}
	}
	return nil
}
