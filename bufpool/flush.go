package bufpool

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Flush writes every page that was dirty when it was called, then syncs the
// store. If it returns nil those changes are durable. Other goroutines may go
// on changing pages meanwhile.
//
// It writes in the order of the keys, which compare number by number as they are
// declared, and Concurrency calls at a time. A page that cannot be written stays
// dirty; Flush goes on to write and sync the rest, and
// returns the first such error.
//
// It waits for each page that is locked for changing, even a clean one: its record
// may be in the log already, and its MarkDirty still to come. So the caller must
// hold no page lock.
func (p *Pool[K]) Flush(ctx context.Context) error { return p.flushUpTo(ctx, everyLSN) }

// FlushBefore is Flush for the pages that have a change whose LSN is below lsn,
// or one without an LSN, from Create or MarkDirty(0). It leaves pages that have
// only later changes. If it returns nil, recovery needs no record before lsn.
func (p *Pool[K]) FlushBefore(ctx context.Context, lsn uint64) error {
	return p.flushUpTo(ctx, max(lsn, 1)-1)
}

const everyLSN = math.MaxUint64

func (p *Pool[K]) flushUpTo(ctx context.Context, lsn uint64) error {
	if p.closing.begun.Load() {
		return ErrClosed
	}
	err := p.writeDirty(ctx, everyKey[K](), lsn)
	return errors.Join(err, p.syncs.sync(ctx, p.store.Sync, p.closing.begun.Load))
}

// WriteRange writes the dirty pages whose keys are from first to last, both included,
// and waits for their writes that are in flight. Keys compare number by number as they are
// declared, so a key that has the file before the page makes each file a range.
//
// It is Flush for one file of many: it costs what is dirty there, and reports only those
// pages' failures. It does not call the store's Sync, so the caller must sync the file to
// make them durable.
//
// It waits for the range's pages that are locked for changing, so the caller must hold no
// page lock.
func (p *Pool[K]) WriteRange(ctx context.Context, first, last K) error {
	if p.closing.begun.Load() {
		return ErrClosed
	}
	r, err := p.newRange(first, last)
	if err != nil {
		return err
	}
	return p.writeDirty(ctx, r, everyLSN)
}

// writeDirty returns nil once the store has every change up to lsn that the range has now,
// marked or not.
func (p *Pool[K]) writeDirty(ctx context.Context, r keyRange[K], lsn uint64) error {
	fl := p.newFlush(r, lsn)
	frames := p.dirtyFrames(r)
	for _, slot := range frames {
		if err := fl.awaitMarkDirty(ctx, p.frame(slot)); err != nil {
			return err
		}
	}
	err := fl.run(ctx, frames, waitForLock)
	p.dirtyFrames(r) // This takes those that are clean now off the list.
	return err
}

// writeFrames writes whatever dirty pages the frames hold.
func (p *Pool[K]) writeFrames(ctx context.Context, frames []mapping.Slot, lock locker) error {
	return p.newFlush(everyKey[K](), everyLSN).run(ctx, frames, lock)
}

// tryWriteFrames passes over the pages that are locked, and tells OnWriteError of failures.
func (p *Pool[K]) tryWriteFrames(ctx context.Context, frames []mapping.Slot) {
	fl := p.newFlush(everyKey[K](), everyLSN)
	_ = fl.run(ctx, frames, tryLock)
	for _, failure := range fl.failures {
		if p.onWriteError != nil && !errors.Is(failure.err, errLocked) && !interrupted(ctx, failure.err) {
			p.onWriteError(failure.key, failure.err)
		}
	}
}

// A flush is the writing of many pages.
type flush[K comparable] struct {
	pool   *Pool[K]
	number uint64 // among the pool's flushes
	keys   keyRange[K]
	upTo   uint64 // It is for the pages that have a change with this LSN or a lower.
	log    logBatch

	runs  [][]keyedFrame[K] // of the present pass
	taken atomic.Int64      // how many of them

	mu        sync.Mutex
	postponed []*frame
	failures  []failure[K]
}

func (p *Pool[K]) newFlush(keys keyRange[K], upTo uint64) *flush[K] {
	return &flush[K]{pool: p, number: p.flushes.Add(1), keys: keys, upTo: upTo, log: logBatch{mu: newCtxMutex()}}
}

// A locker read-locks a frame, or says why it did not.
type locker func(context.Context, *frame) error

func waitForLock(ctx context.Context, f *frame) error { return f.lock.RLockAhead(ctx) }

var errLocked = errors.New("it is dirty and still locked")

func tryLock(_ context.Context, f *frame) error {
	if !f.lock.TryRLockAhead() {
		return errLocked
	}
	return nil
}

// awaitMarkDirty waits for a writer of f's page whose MarkDirty could make it due. If the
// page is due already, run will wait for it, after it has written the others.
func (fl *flush[K]) awaitMarkDirty(ctx context.Context, f *frame) error {
	p := fl.pool
	if !f.lock.HasWriter() || f.state().needsWrite() && p.changes[f.slot].lowest() <= fl.upTo {
		return nil
	}
	k, ok := p.keyOf(f)
	if !ok || !p.inRange(fl.keys, k) {
		return nil
	}
	if err := waitForLock(ctx, f); err != nil {
		return fmt.Errorf("bufpool: page %v is still locked for changing: %w", k, err)
	}
	f.lock.RUnlock()
	return nil
}

// run goes in passes. A pass writes what it can without waiting, and postpones the rest. Between
// passes, with no write of its own under way, the flush waits for one page.
func (fl *flush[K]) run(ctx context.Context, frames []mapping.Slot, lock locker) error {
	p := fl.pool
	var pages []keyedFrame[K]
	for _, slot := range frames {
		pages = fl.appendIfDue(pages, p.frame(slot))
	}
	for len(pages) > 0 && ctx.Err() == nil {
		fl.pass(ctx, pages)
		pages = nil
		if len(fl.postponed) > 0 {
			fl.waitAndWrite(ctx, fl.postponed[0], lock)
			for _, f := range fl.postponed[1:] {
				pages = fl.appendIfDue(pages, f)
			}
			fl.postponed = nil
		}
	}
	if len(fl.failures) == 0 {
		return ctx.Err()
	}
	err := slices.MinFunc(fl.failures, func(a, b failure[K]) int { return p.order.Compare(a.key, b.key) }).err
	if more := len(fl.failures) - 1; more > 0 {
		err = fmt.Errorf("%w (and %d more pages were not written)", err, more)
	}
	return err
}

// appendIfDue appends f's page if the flush must write it, or must see how a write
// of it ends (rule 9).
func (fl *flush[K]) appendIfDue(pages []keyedFrame[K], f *frame) []keyedFrame[K] {
	if !f.state().has(dirty|writing) || fl.isWritten(f) {
		return pages
	}
	s, ok := fl.pool.inspect(f)
	if !ok {
		return pages
	}
	k, due := key.From[K](f.key), s.isWriting() || s.needsWrite() && fl.pool.changes[f.slot].lowest() <= fl.upTo
	if due && fl.pool.inRange(fl.keys, k) {
		pages = append(pages, keyedFrame[K]{k, f})
	}
	fl.pool.cleanUp(f, f.endClaim())
	return pages
}

// isWritten reports whether a write of f that began after the flush has succeeded, whoever
// made it. Without this a flush would never get its turn at a page that others keep writing.
func (fl *flush[K]) isWritten(f *frame) bool {
	return fl.pool.changes[f.slot].written.Load() >= fl.number
}

func (p *Pool[K]) flushWorkers() int {
	if p.callersOnly {
		return 1
	}
	return p.concurrency
}

func (fl *flush[K]) pass(ctx context.Context, pages []keyedFrame[K]) {
	p := fl.pool
	fl.runs = p.sortIntoRuns(pages)
	fl.taken.Store(0)
	together(min(p.flushWorkers(), len(fl.runs)), func() {
		var run []keyedFrame[K]
		defer func() {
			if run != nil { // The store panicked, or ended its goroutine.
				fl.taken.Store(int64(len(fl.runs)))
				fl.fail(run[0].key, errors.New("bufpool: a write did not return"))
			}
		}()
		for i := fl.taken.Add(1) - 1; i < int64(len(fl.runs)) && ctx.Err() == nil; i = fl.taken.Add(1) - 1 {
			run = fl.runs[i]
			fl.writeAvailable(ctx, run)
		}
		run = nil
	})
}

// writeAvailable writes those of the pages that it can without waiting.
func (fl *flush[K]) writeAvailable(ctx context.Context, pages []keyedFrame[K]) {
	p := fl.pool
	writes := make([]write[K], 0, len(pages))
	for _, page := range pages {
		f := page.frame
		if !f.state().isWriting() && f.lock.TryRLockAhead() {
			if w, ok := fl.beginWrite(f); ok {
				writes = append(writes, w)
				continue
			}
		}
		fl.mu.Lock()
		fl.postponed = append(fl.postponed, f)
		fl.mu.Unlock()
	}
	defer p.endWrites(writes, dirty) // after a panic
	// The run is cut again, since it may have gaps by now, or other pages.
	for _, run := range runsOf(p, writes, func(w write[K]) K { return w.key }) {
		singly := make([]keyedFrame[K], len(run))
		for i, w := range run {
			singly[i] = keyedFrame[K]{w.key, w.frame}
		}
		if fl.writeRun(ctx, run) || len(run) == 1 {
			continue
		}
		// One page may be to blame. The store may have changed the copies.
		for i := 0; i < len(singly) && ctx.Err() == nil; i++ {
			fl.writeAvailable(ctx, singly[i:i+1])
		}
	}
}

// waitAndWrite writes f's page if it is due, whatever it has to wait for.
func (fl *flush[K]) waitAndWrite(ctx context.Context, f *frame, lock locker) {
	p := fl.pool
	for due := fl.appendIfDue(nil, f); len(due) > 0; due = fl.appendIfDue(nil, f) {
		// Rule 9. A write may fail, or have copied too early, so the frame is looked
		// at again after it.
		if f.state().isWriting() {
			if p.waitWhile(ctx, f, func(s state) bool { return s.isWriting() && !fl.isWritten(f) }) != nil {
				return
			}
			continue
		}
		if err := lock(ctx, f); err != nil {
			fl.fail(due[0].key, fmt.Errorf("bufpool: page %v was not written: %w", due[0].key, err))
			return
		}
		if w, ok := fl.beginWrite(f); ok {
			fl.writeRun(ctx, []write[K]{w})
			return
		}
	}
}

// beginWrite is the pool's, unless f has come to hold a page beyond the range.
func (fl *flush[K]) beginWrite(f *frame) (write[K], bool) {
	w, ok := fl.pool.beginWrite(f)
	if ok && !fl.pool.inRange(fl.keys, w.key) {
		fl.pool.endWrites([]write[K]{w}, dirty)
		return w, false
	}
	return w, ok
}

func (fl *flush[K]) writeRun(ctx context.Context, run []write[K]) bool {
	wrote, err := fl.pool.writeRun(ctx, run, fl.flushLog)
	if err != nil && len(run) == 1 {
		fl.fail(run[0].key, err)
	}
	return wrote
}

func (fl *flush[K]) fail(k K, err error) {
	fl.mu.Lock()
	defer fl.mu.Unlock()
	fl.failures = append(fl.failures, failure[K]{k, err})
}
