package bufpool

import "context"

// A logBatch lets one call of FlushLog serve many writes of a flush.
type logBatch struct {
	mu      ctxMutex // guards the rest
	flushed bool     // FlushLog has returned nil
	durable uint64   // for this LSN at the highest
	failed  bool     // FlushLog has refused a batch, so each write asks for itself
}

// pagesInBatch is how far ahead a flush looks for the highest LSN.
const pagesInBatch = 4096

// flushLog makes the log durable up to lsn, and if that takes a call, as far as
// the pages that come next will need.
func (fl *flush[K]) flushLog(ctx context.Context, lsn uint64) error {
	log := &fl.log
	if err := log.mu.lock(ctx); err != nil {
		return err
	}
	defer log.mu.unlock()
	if log.flushed && lsn <= log.durable {
		return nil
	}
	target := lsn
	if !log.failed {
		target = max(lsn, fl.highestAhead())
	}
	err := fl.pool.flushLog(ctx, target)
	if err != nil && target > lsn && ctx.Err() == nil {
		log.failed, target = true, lsn
		err = fl.pool.flushLog(ctx, target)
	}
	if err == nil {
		log.flushed, log.durable = true, target
	}
	return err
}

// highestAhead returns the highest LSN of the runs under way and of those that
// come next. It passes over a locked page, whose record may not be in the log yet.
func (fl *flush[K]) highestAhead() (lsn uint64) {
	p := fl.pool
	from := min(max(int(fl.taken.Load())-2*p.concurrency, 0), len(fl.runs))
	pages := 0
	for _, run := range fl.runs[from:] {
		for _, page := range run {
			if f := page.frame; f.lock.TryRLockAhead() {
				lsn = max(lsn, p.changes[f.slot].highest.Load())
				f.lock.RUnlock()
			}
		}
		if pages += len(run); pages >= pagesInBatch {
			break
		}
	}
	return lsn
}
