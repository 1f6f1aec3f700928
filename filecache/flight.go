package filecache

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sort"
	"sync/atomic"
)

// A flight is one call of a source (rule 3). It is made under the lock, flies
// outside it, lands when the call returns, and settles when the pool has its pages.
type flight struct {
	span
	file   *File
	window bool // no reader started it
	// users is the readers that have yet to copy from it, and one until it settles.
	users atomic.Int32

	// Set before done is closed.
	data *[]byte
	err  error
	done chan struct{}

	// Guarded by the cache's lock.
	landed  bool
	heldFor *stream // while it is a window that is held (rule 6)
}

// newFlight must be called under the lock, on a file that is open.
func (f *File) newFlight(s span) *flight {
	fl := &flight{span: s, file: f, done: make(chan struct{})}
	fl.users.Store(1)
	f.busy.Add(1)
	return fl
}

func (fl *flight) fly() {
	f := fl.file
	from, to := f.grid.start(fl.from), f.grid.start(fl.to)
	fl.data = f.cache.buffers.get(int(to - from))
	err := errGoexit
	defer func() {
		// There may be no caller to hand a panic to, or many.
		if value := recover(); value != nil {
			err = fmt.Errorf("the source panicked: %v\n%s", value, debug.Stack())
		}
		if err != nil {
			fl.err = fmt.Errorf("filecache: reading %d bytes at %d: %w", to-from, from, err)
		}
		fl.land()
	}()
	err = f.call(*fl.data, from)
}

var errGoexit = errors.New("the source ended its goroutine")

// call fills p from the source, or says why not. That is never io.EOF, which a
// reader would take for the end of the file.
func (f *File) call(p []byte, offset int64) error {
	if f.closed.Load() {
		return errFileClosed
	}
	f.cache.sourceCalls.Add(1)
	f.cache.sourceBytes.Add(int64(len(p)))
	n, err := f.source.ReadAt(p[:len(p):len(p)], offset)
	switch {
	case err == nil || err == io.EOF:
		if n == len(p) {
			return nil
		}
	case errors.Is(err, io.EOF):
		return unexpectedEOF{err}
	default:
		return err
	}
	return fmt.Errorf("%w: the source of a file of %d bytes returned (%d, %s)", io.ErrUnexpectedEOF, f.grid.size, n, fmt.Sprint(err))
}

// An unexpectedEOF is a source's failure that wraps io.EOF, as a dropped connection's
// may. It matches io.ErrUnexpectedEOF in place of that, and all else that the failure
// does. So it can have no Unwrap.
type unexpectedEOF struct{ error }

func (e unexpectedEOF) Is(target error) bool {
	return target == io.ErrUnexpectedEOF || target != io.EOF && errors.Is(e.error, target)
}

func (e unexpectedEOF) As(target any) bool { return errors.As(e.error, target) }

func (fl *flight) land() {
	defer close(fl.done)
	c := fl.file.cache
	c.mu.Lock()
	if fl.err != nil && fl.heldFor != nil {
		fl.heldFor.restart(&fl.file.grid)
		c.windows.release(fl, nil)
	}
	fl.landed = true
	held := fl.heldFor != nil
	c.mu.Unlock()
	if !held {
		fl.settle()
	}
}

// settle is called once, by whoever finds that the flight has landed and is not held.
func (fl *flight) settle() {
	f := fl.file
	wanted := fl.err == nil && !f.closed.Load()
	if wanted {
		f.pages.put(f.key(fl.from), *fl.data)
	}
	f.cache.mu.Lock()
	if wanted {
		f.extendTrail(fl.span)
	}
	f.unlist(fl) // Rule 4.
	f.cache.mu.Unlock()
	fl.leave()
	f.busy.Done()
}

// leave ends one use of the flight's buffer.
func (fl *flight) leave() {
	if fl.users.Add(-1) == 0 {
		fl.file.cache.buffers.put(fl.data)
	}
}

// errands are flights that were decided on under the lock, to be seen to outside it.
type errands struct{ fly, settle []*flight }

func (e *errands) run() {
	for _, fl := range e.fly {
		go fl.fly()
	}
	for _, fl := range e.settle {
		fl.settle()
	}
}

// flightAt returns the listed flight that has the first page of s. If there is none
// it returns as much of s as comes before the next. The caller holds the lock.
func (f *File) flightAt(s span) (*flight, span) {
	switch i := f.search(s.from); {
	case i == len(f.flights):
		return nil, s
	case f.flights[i].from <= s.from:
		return f.flights[i], s.within(f.flights[i].span)
	default:
		return nil, span{s.from, min(s.to, f.flights[i].from)}
	}
}

// search returns the place of the first flight that does not end before the page.
func (f *File) search(page int64) int {
	return sort.Search(len(f.flights), func(i int) bool { return f.flights[i].to > page })
}

func (f *File) list(fl *flight) { f.flights = slices.Insert(f.flights, f.search(fl.from), fl) }

func (f *File) unlist(fl *flight) {
	if i := f.search(fl.from); i < len(f.flights) && f.flights[i] == fl {
		f.flights = slices.Delete(f.flights, i, i+1)
	}
}
