package filecache

import (
	"context"
	"fmt"
	"io"

	"github.com/bufmap/bufmap/filecache/internal/eof"
)

// A Source is an [io.ReaderAt] that can be cancelled. A [File] is one.
type Source interface {
	// ReadAtContext has the duties of ReadAt, and should return soon after ctx ends.
	// That is when nobody wants the result any more, or the file is closed. A call may
	// serve many readers, so ctx has no deadline. It has the values of the read that
	// began the call, unless a hint did.
	ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error)
}

// uncancellable makes a Source of an io.ReaderAt.
type uncancellable struct{ source io.ReaderAt }

func (u uncancellable) ReadAtContext(_ context.Context, p []byte, offset int64) (int, error) {
	return u.source.ReadAt(p, offset)
}

// readSource fills p from the source, or says why not. That is never io.EOF, which a
// reader would take for the end of the file.
func (f *File) readSource(ctx context.Context, p []byte, offset int64) error {
	f.cache.sourceCalls.Add(1)
	f.cache.sourceBytes.Add(int64(len(p)))
	n, err := f.source.ReadAtContext(ctx, p[:len(p):len(p)], offset)
	switch {
	case err != nil && err != io.EOF: //nolint:errorlint // Only io.EOF itself is an end.
		return eof.Unexpected(err)
	case n != len(p):
		return fmt.Errorf("%w: the source of a file of %d bytes returned (%d, %s)", io.ErrUnexpectedEOF, f.grid.size, n, fmt.Sprint(err))
	}
	return nil
}
