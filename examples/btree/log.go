package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
)

// A wal is the write-ahead log. Records are appended to its current segment, which
// is a file. While a checkpoint runs there is an old segment too. A record's LSN is
// where it ends, counted in the bytes that were logged since the tree was opened.
type wal struct {
	path, oldPath string
	durable       atomic.Uint64 // The pool reads it without mu, to evict first the pages that need no sync.

	mu         sync.Mutex // A larger engine would let appends go on during a sync.
	file       *os.File
	buffer     *bufio.Writer
	imaged     map[uint64]bool // the pages that have an image in the current segment
	start, end uint64          // the LSNs at which that begins and ends
	err        error           // A failure is final: a second sync could succeed and be wrong.
}

// append logs a change to locked pages, and marks them dirty. A crash can tear a page
// that is being written, and a put cannot be redone on a torn page. So a page's first
// change in each segment is logged as an image. A split passes no put: its images
// share one record, so that recovery redoes all of it or none.
func (l *wal) append(put record, pages ...*poolPage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := put
	if put == nil || !l.imaged[pages[0].Key()] {
		r = imageRecord(pages)
	}
	_, _ = l.buffer.Write(r) // An error stays in the buffer, for flush to return.
	l.end += uint64(len(r))
	for _, page := range pages {
		l.imaged[page.Key()] = true
		page.MarkDirty(l.end)
	}
}

// flush makes the log durable up to lsn. The pool calls it before it writes a page,
// so the file never has a change that the log could lose.
func (l *wal) flush(_ context.Context, lsn uint64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil && min(lsn, l.end) > l.durable.Load() {
		if l.err = errors.Join(l.buffer.Flush(), l.file.Sync()); l.err == nil {
			l.durable.Store(l.end)
		}
	}
	return l.err
}

// size returns the bytes in the current segment.
func (l *wal) size() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.end - l.start
}

// rotate makes the current segment the old one, and begins another. It returns the
// redo point, an LSN above all of the old segment's.
func (l *wal) rotate() (redo uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = errors.Join(l.buffer.Flush(), l.file.Sync(), l.file.Close())
	}
	if l.err == nil {
		l.err = os.Rename(l.path, l.oldPath)
	}
	if l.err == nil {
		l.err = l.begin()
	}
	return l.end + 1, l.err
}

func (l *wal) begin() (err error) {
	if l.file, err = createSegment(l.path); err == nil {
		l.buffer, l.imaged = bufio.NewWriterSize(l.file, 1<<16), map[uint64]bool{}
		l.start = l.end
		l.durable.Store(l.end)
	}
	return err
}
