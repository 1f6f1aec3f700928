package bufpool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bufmap/bufmap/internal/background"
	"github.com/bufmap/bufmap/internal/frames"
)

// Flush writes every page that was dirty when it was called, then syncs the store. If it
// returns nil those changes are durable. Other goroutines may go on changing pages meanwhile.
//
// It writes in the order of the keys, which compare number by number as they are declared,
// and Concurrency calls at a time. A page that cannot be written stays dirty; Flush goes on
// to write and sync the rest, and returns the first such error.
//
// It waits for each page that is locked for changing, even a clean one: its record may be in
// the log already, and its MarkDirty still to come. So the caller must hold no page lock.
func (p *Pool[K]) Flush(ctx context.Context) error { return p.flush(ctx, everyLSN, 0) }

// FlushBefore is Flush for the pages that have a change whose LSN is below lsn, or one
// without an LSN, from Create or MarkDirty(0). It leaves pages that have only later
// changes. If it returns nil, recovery needs no record before lsn.
func (p *Pool[K]) FlushBefore(ctx context.Context, lsn uint64) error {
	return p.flush(ctx, max(lsn, 1)-1, 0)
}

// Checkpoint is FlushBefore with its writes paced evenly over spread, so that they do not
// crowd out the reads and commits of others. When it is behind, or spread is not positive,
// it does not sleep. While it sleeps it holds nothing. It ends early with ctx, or at Close.
func (p *Pool[K]) Checkpoint(ctx context.Context, lsn uint64, spread time.Duration) error {
	return p.untilClose(ctx, func(ctx context.Context) error { return p.flush(ctx, max(lsn, 1)-1, spread) })
}

func (p *Pool[K]) flush(ctx context.Context, upTo uint64, spread time.Duration) error {
	err := p.writeDirty(ctx, nil, upTo, spread)
	if err == ErrClosed || err != nil && err == ctx.Err() { //nolint:errorlint // It is this very error or not.
		return err
	}
	return errors.Join(err, p.syncs.Sync(ctx, p.config.Store.Sync, func() error { return p.stopped(context.Background()) }))
}

// WriteRange writes the dirty pages whose keys are from first to last, both included,
// and waits for their writes that are in flight. Keys compare number by number as they are
// declared, so a key that has the file before the page makes each file a range.
//
// It is Flush for one file of many: it costs what is dirty there, and reports only those
// pages' failures. It does not call the store's Sync, so the caller must sync the file to
// make them durable. Like Flush it waits for pages that are locked for changing.
func (p *Pool[K]) WriteRange(ctx context.Context, first, last K) error {
	return p.writeDirty(ctx, &keyRange[K]{first, last}, everyLSN, 0)
}

// writeDirty returns nil once the store has every change up to an LSN that the range has
// now, marked or not.
func (p *Pool[K]) writeDirty(ctx context.Context, r *keyRange[K], upTo uint64, spread time.Duration) error {
	if err := cmp.Or(p.stopped(context.Background()), p.checkRange(r)); err != nil {
		return err
	}
	b, listed := p.newWriteBatch(upTo), p.dirtyPages(r)
	err := b.flush(ctx, slices.Clone(listed), spread)
	for _, page := range listed {
		p.removeFromDirtyList(page.frame) // if it is clean now
	}
	return err
}

const (
	// maxShare is the most pages that a flush writes for one call of FlushLog.
	maxShare = 4096
	// A paced flush writes the share of its pages that is due in the next tick, and sleeps.
	tick = 10 * time.Millisecond
)

// flush writes those of the pages that are due, which are in order if it is paced. It first
// writes what it can without waiting. Then, with no write of its own under way, it waits for
// each of the others.
func (b *writeBatch[K]) flush(ctx context.Context, pages []pageRef[K], spread time.Duration) error {
	pages = slices.DeleteFunc(pages, func(page pageRef[K]) bool { return !b.mayBeDue(page) })
	start, perPage := time.Now(), float64(spread)/float64(max(len(pages), 1))
	for done := 0; len(pages) > 0 && background.SleepUntil(ctx, start.Add(time.Duration(perPage*float64(done)))); {
		n := min(maxShare, len(pages))
		if spread > 0 {
			n = max(int(min(float64(n), float64(time.Since(start)+tick)/perPage-float64(done))), 1)
		}
		for n < len(pages) && n%b.pool.longestRun != 0 && b.pool.order.Follows(pages[n-1].key, pages[n].key) {
			n++ // so as not to cut a run
		}
		b.write(ctx, pages[:n], nil)
		done += n
		for pages = pages[n:]; len(pages) > 0 && !b.mayBeDue(pages[0]); {
			pages = pages[1:] // It does not sleep for pages that others have written.
		}
	}
	for len(b.busy) > 0 && ctx.Err() == nil {
		b.waitAndWrite(ctx, b.busy[0])
		// Those that follow and have come free meanwhile go together.
		n := 1
		for n < len(b.busy) && !b.busy[n].frame.Lock.HasWriter() && !b.busy[n].frame.State().Has(frames.Writing) {
			n++
		}
		pages, b.busy = b.busy[1:n], b.busy[n:]
		b.write(ctx, slices.DeleteFunc(pages, func(page pageRef[K]) bool { return !b.mayBeDue(page) }), nil)
	}
	if len(b.failures) == 0 {
		return ctx.Err()
	}
	err := slices.MinFunc(b.failures, func(x, y failure[K]) int { return b.pool.order.Compare(x.key, y.key) }).err
	if more := len(b.failures) - 1; more > 0 {
		err = fmt.Errorf("%w (and %d more pages were not written)", err, more)
	}
	return err
}

// mayBeDue reports whether the page is due, or has a writer whose MarkDirty could make it so.
// The lock is read first, since a writer that has left has marked the page.
func (b *writeBatch[K]) mayBeDue(page pageRef[K]) bool {
	return b.isDue(page, page.frame.Lock.HasWriter())
}

// isDue reports whether the flush must write the page, or see how a write of it ends (rule 9).
func (b *writeBatch[K]) isDue(page pageRef[K], locked bool) (due bool) {
	p, f := b.pool, page.frame
	if !b.isWritten(f) && (locked || f.State().Has(frames.Dirty|frames.Writing|frames.Claimed)) {
		p.table.Inspect(f, func(s state) {
			due = locked || s.Has(frames.Writing) || s.IsUnwritten() && p.changes[f.Slot].lowest() <= b.upTo
			due = due && f.Key == p.words(page.key)
		})
	}
	return due
}

// waitAndWrite writes the page if it is due, whatever it has to wait for.
func (b *writeBatch[K]) waitAndWrite(ctx context.Context, page pageRef[K]) {
	p, f := b.pool, page.frame
	for ctx.Err() == nil && b.mayBeDue(page) {
		// Rule 9. A write may fail, or have copied too early, so the frame is looked at again after it.
		if f.State().Has(frames.Writing) {
			_ = p.table.WaitWhile(ctx, f, func(s state) bool { return s.Has(frames.Writing) && !b.isWritten(f) })
			continue
		}
		if f.Lock.RLockAhead(cmp.Or(b.lockWaits, ctx)) != nil {
			err := cmp.Or(ctx.Err(), errors.New("it is still locked"))
			b.failures = append(b.failures, failure[K]{page.key, fmt.Errorf("bufpool: page %v was not written: %w", page.key, err)})
			return
		}
		if !b.isDue(page, false) {
			f.Lock.RUnlock()
			return
		}
		if c, ok := p.beginWrite(page); ok {
			b.store(ctx, []pageCopy[K]{c})
			return
		}
	}
}
