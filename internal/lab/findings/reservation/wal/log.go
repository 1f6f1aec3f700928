package wal

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// ErrClosed is what a log returns after Close.
var ErrClosed = errors.New("wal: the log is closed")

// A File is where a log's bytes go. A write may run beside a sync.
type File interface {
	io.WriterAt
	io.Closer
	Sync() error
}

// Discard is a [File] that keeps nothing, for timing a log without a disk.
type Discard struct{}

// WriteAt accepts p.
func (Discard) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }

// Sync does nothing.
func (Discard) Sync() error { return nil }

// Close does nothing.
func (Discard) Close() error { return nil }

// A Log is open for appending. Many goroutines may use it at once.
type Log struct {
	// Every append reads these.
	space         reserver
	insertions    *insertions
	ring          ring
	extraAttempts int
	failure       atomic.Pointer[error]
	written       atomicPosition

	_         linePad
	file      File
	appenders atomic.Uint32
	durable   atomicPosition
	writeMu   sync.Mutex // held to write to the file and to move written

	syncMu    sync.Mutex
	syncing   bool // somebody has the right to sync and to move durable
	syncEnded sync.Cond
}

// New starts a log on an empty file, which is the log's to close if New succeeds.
func New(f File, c Config) (*Log, error) {
	c, err := c.resolve()
	if err != nil {
		return nil, err
	}
	if err := writeMagic(f); err != nil {
		return nil, fmt.Errorf("wal: starting a log: %w", err)
	}
	return newLog(f, c, Tail{End: First}), nil
}

func writeMagic(f File) error {
	if _, err := f.WriteAt([]byte(magic), 0); err != nil {
		return err
	}
	return f.Sync()
}

// newLog continues a file that is durable, and ends, at t.End.
func newLog(f File, c Config, t Tail) *Log {
	l := &Log{
		space:         newReserver(c, t),
		insertions:    newInsertions(c.Locks, t.End),
		ring:          ring{bytes: make([]byte, c.Buffers*c.BufferSize), bufferSize: Position(c.BufferSize)},
		extraAttempts: c.ExtraAttempts,
		file:          f,
	}
	l.written.store(t.End)
	l.durable.store(t.End)
	l.syncEnded.L = &l.syncMu
	return l
}

// End returns the end of the last record, counting appends that are under way.
func (l *Log) End() Position { return l.space.reserved() }

// HottestLock returns the number of appends made under the busiest insertion lock.
func (l *Log) HottestLock() (appends int64) {
	for i := range l.insertions.locks {
		lock := &l.insertions.locks[i]
		lock.Lock()
		appends = max(appends, lock.appends)
		lock.Unlock()
	}
	return appends
}

// Close waits for the appends under way, flushes, and closes the file.
func (l *Log) Close() error {
	for i := range l.insertions.locks {
		lock := &l.insertions.locks[i]
		lock.Lock()
		defer lock.Unlock()
	}
	err := l.Flush(l.End())
	if errors.Is(err, ErrClosed) {
		return err
	}
	// A log that has failed goes on saying why.
	closed := errors.Join(ErrClosed, err)
	l.failure.Store(&closed)
	return errors.Join(err, l.file.Close())
}

func (l *Log) err() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// fail ends the log, and returns the first reason that was given.
func (l *Log) fail(err error) error {
	l.failure.CompareAndSwap(nil, &err)
	return l.err()
}
