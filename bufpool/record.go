package bufpool

import (
	"errors"
	"io"

	"github.com/bufmap/bufmap/internal/reflog"
)

// Record writes every reference to w from now on, as text that `bufmap inspect`
// reads: the keys of fetches, prefetches and drops, and nothing of the pages. While
// it is on, all of them take one lock, and wait when w is slow. w must not call the
// pool.
//
// stop ends the recording, writes what is left, and returns the first error of w.
// Such an error ends the recording too, and the pool goes on. A pool makes one
// recording at a time: the stop of a second only says so.
func (p *Pool[K]) Record(w io.Writer) (stop func() error) {
	if w == nil {
		return func() error { return errors.New("bufpool: Record was given no writer") }
	}
	recorder := reflog.NewWriter[K](w, p.config.PageSize)
	if !p.recorder.CompareAndSwap(nil, recorder) {
		return func() error {
			return errors.New("bufpool: nothing was recorded, since another recording was under way")
		}
	}
	p.slowPath.Add(1)
	return func() error {
		p.endRecording(recorder)
		return recorder.Close()
	}
}

func (p *Pool[K]) endRecording(recorder *reflog.Writer[K]) {
	if p.recorder.CompareAndSwap(recorder, nil) {
		p.slowPath.Add(-1)
	}
}

func (p *Pool[K]) record(op reflog.Op, k K) {
	if recorder := p.recorder.Load(); recorder != nil && !recorder.Append(op, k) {
		p.endRecording(recorder)
	}
}

func (r *request[K]) op() reflog.Op {
	switch {
	case !r.kind.creates():
		return r.ring.getOp()
	case r.ring != nil:
		return reflog.RingCreate
	}
	return reflog.Create
}

// getOp is the record of a Get or a View through r, which may be nil.
func (r *Ring[K]) getOp() reflog.Op {
	if r != nil {
		return reflog.RingGet
	}
	return reflog.Get
}
