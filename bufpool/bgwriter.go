package bufpool

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/frames"
)

// This file is the background writer. A miss whose victim is dirty puts that in a queue, and
// goes on to the next. The writer writes the queue in batches, evicts the pages, and so fills
// the freelist. It writes no page that was not a victim, and has a goroutine only while it writes.

// A writeQueue has the frames that are OnWriteQueue (rule 6).
type writeQueue struct {
	length atomic.Int32 // of added; changed under mu, read anywhere
	hungry atomic.Bool  // The last batch was full, so a miss should gather the next early.

	mu      sync.Mutex
	added   []*frame // since the writer last looked
	running bool
	again   bool // The writer is to take added: it is full, or a victim came round again.

	unlogged []*frame // the writer's own: those whose records were not durable when it looked
}

// writeBatchSize is the number of victims that start the writer. Their frames lie idle until
// it has done, so they are a small part of the pool.
func (p *Pool[K]) writeBatchSize() int { return min(max(p.table.Size()/32, 1), 256) }

// writeQueueIsFull reports whether the writer is so far behind that misses must write for themselves.
func (p *Pool[K]) writeQueueIsFull() bool {
	return int(p.writeQueue.length.Load()) >= 2*p.writeBatchSize()
}

// writerWantsVictims tells one miss to look for the next batch while the freelist has some frames
// left. If every victim is dirty, misses would otherwise find none until the freelist was used up.
func (p *Pool[K]) writerWantsVictims() bool {
	q := &p.writeQueue
	return q.hungry.Load() && p.table.Free() <= p.writeBatchSize() && q.hungry.CompareAndSwap(true, false)
}

// isLogged reports whether f's page can be written without forcing the log, for all that is known.
// It calls the user's code, so no frame may be claimed or queued for the caller.
func (p *Pool[K]) isLogged(f *frame) bool {
	return p.config.DurableLSN == nil || p.changes[f.Slot].highest.Load() <= p.config.DurableLSN()
}

// queueWrite leaves a dirty victim to the writer, or reports false if the queue has no room. A
// victim that has come round again has waited long enough, and starts the writer by itself.
func (p *Pool[K]) queueWrite(f *frame, logged bool) bool {
	q := &p.writeQueue
	full := p.writeQueueIsFull() && (logged || int(q.length.Load()) >= p.table.Size()/framesPerKept)
	if full && !f.State().Has(frames.OnWriteQueue) {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if f.SetHint(frames.OnWriteQueue) {
		q.added = append(q.added, f)
		q.again = int(q.length.Add(1)) >= p.writeBatchSize() || q.again
	} else {
		q.again = logged || q.again
	}
	if q.again && !q.running && p.background.Enter() {
		q.running = true
		go func() {
			defer p.background.Leave()
			for victims, ok := q.take(); ok; victims, ok = q.take() {
				p.writeVictims(p.background.Context, victims)
			}
		}()
	}
	return true
}

// take returns the victims that have been added. If no batch is due it stops the writer.
func (q *writeQueue) take() (victims []*frame, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.running = q.again; q.running {
		victims, q.added, q.again = q.added, nil, false
		q.length.Store(0)
	}
	return victims, q.running
}

// writeVictims writes and evicts those that have not been used since they were chosen. Pages
// that would force the log wait for a later batch, until they fill a quarter of the pool.
func (p *Pool[K]) writeVictims(ctx context.Context, added []*frame) {
	q := &p.writeQueue
	waiting, force := q.unlogged, len(q.unlogged) >= p.table.Size()/framesPerKept
	var victims []*frame
	q.unlogged = nil
	for _, f := range append(waiting, added...) {
		cold := p.policy.Cold(f.Slot)
		if cold && !force && !p.isLogged(f) {
			q.unlogged = append(q.unlogged, f)
			continue
		}
		if f.ClearHint(frames.OnWriteQueue); cold {
			victims = append(victims, f)
		}
	}
	p.tryWrite(ctx, p.pagesIn(victims...))
	for _, f := range victims {
		if ctx.Err() != nil || !p.policy.Cold(f.Slot) {
			continue
		}
		if old, ok := p.claim(f); ok {
			p.unmap(f, old, true)
			p.table.Discard(f)
		}
	}
	q.hungry.CompareAndSwap(false, len(added) >= p.writeBatchSize())
}
