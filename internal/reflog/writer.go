package reflog

import (
	"errors"
	"io"
	"sync"

	"github.com/bufmap/bufmap/internal/key"
)

const (
	bufferSize = 64 << 10
	// longestLine is that of a key of single bytes, whose digits are the most.
	longestLine = len("ring-create\n") + key.MaxSize*len(" -128")
)

var errPanicked = errors.New("the writer of the recording panicked")

// A Writer records calls in the order in which they reach it. It is safe for
// concurrent use. It hands its io.Writer whole lines, from one goroutine at a
// time, so a recording that a crash cuts short is still well formed.
type Writer[K comparable] struct {
	order   key.Order[K]
	numbers []key.Number

	mu      sync.Mutex
	w       io.Writer // nil once closed or failed
	pending []byte
	err     error
}

// NewWriter starts a recording, and does not yet call w. It panics with rule 1's
// error if K is no key.
func NewWriter[K comparable](w io.Writer, pageSize int) *Writer[K] {
	header := headerOf[K](pageSize)
	pending := append(make([]byte, 0, bufferSize), header.String()+"\n"...)
	return &Writer[K]{order: key.OrderOf[K](), numbers: header.Numbers, w: w, pending: pending}
}

// Append records a call. It returns false once the io.Writer has failed or
// panicked, and after Close.
func (r *Writer[K]) Append(op Op, k K) (ok bool) {
	// The digits are worked out before the lock is taken.
	line := append(make([]byte, 0, longestLine), opNames[op]...)
	for i, n := range r.numbers {
		line = AppendValue(append(line, ' '), n, r.order.Value(k, i))
	}
	line = append(line, '\n')

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.pending)+len(line) > bufferSize {
		r.flush()
	}
	if r.w == nil {
		return false
	}
	r.pending = append(r.pending, line...)
	return true
}

// Close writes what is pending and returns the first error. The io.Writer is
// not closed, and is never called again. Later calls return the same error.
func (r *Writer[K]) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flush()
	r.w, r.pending = nil, nil
	return r.err
}

func (r *Writer[K]) flush() {
	w := r.w
	if w == nil {
		return
	}
	r.w, r.err = nil, errPanicked // which stands if Write does not return
	n, err := w.Write(r.pending)
	if err == nil && n < len(r.pending) {
		err = io.ErrShortWrite
	}
	if r.err = err; err == nil {
		r.w, r.pending = w, r.pending[:0]
	}
}
