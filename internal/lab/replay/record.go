package replay

import (
	"context"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/mapping"
)

// Window is the most events that a recording's script covers. A longer trace is
// counted whole, and timed on its end, from the pool as it then stood.
const Window = 500_000

// A Recording is what a trace did to a pool.
type Recording[K comparable] struct {
	Misses int64
	Script *matrix.Script[K]
}

// Record replays a trace, whose pages have the given keys. If banks is not nil it
// is an empty table that the pool must fit its pages into: a page whose bank is
// full evicts one of that bank, however many frames are free.
func Record[K comparable](ctx context.Context, t *Trace, keys []K, frames int, policy Policy, banks mapping.Mapper[K]) (Recording[K], error) {
	r := recorder[K]{pool: newPool(t, frames, policy), keys: keys, banks: banks}
	out := Recording[K]{Script: &matrix.Script[K]{Entries: frames, Ending: matrix.Rewind}}
	for at := range t.Refs {
		if at%stride == 0 && ctx.Err() != nil {
			return out, ctx.Err()
		}
		if at == max(0, len(t.Refs)-Window) {
			out.Script.Preload, r.recording = r.contents(), true
		}
		if r.step(at) {
			out.Misses++
		}
	}
	out.Script.Parts = [][]matrix.Op[K]{r.ops}
	return out, nil
}

// A recorder is a pool with the calls that it makes of its mapper.
type recorder[K comparable] struct {
	*pool
	keys  []K
	banks mapping.Mapper[K]
	bank  []mapping.Slot

	recording bool
	ops       []matrix.Op[K]
}

// contents returns the inserts that would fill a mapper as the pool now stands.
func (r *recorder[K]) contents() (ops []matrix.Op[K]) {
	for frame, page := range r.pageIn {
		if page != noPage {
			ops = append(ops, matrix.Op[K]{Key: r.keys[page], Slot: mapping.Slot(frame), Verb: matrix.Insert})
		}
	}
	return ops
}

func (r *recorder[K]) step(at int) (missed bool) {
	page := r.trace.Refs[at]
	frame := r.frameOf(page)
	r.call(matrix.Lookup, page, frame)
	var bank []mapping.Slot
	enters := frame == mapping.NoSlot && r.trace.Kind(at) != trace.Drop
	if enters {
		bank = r.conflicts(page)
	}
	left, missed := r.play(at, bank)
	if enters {
		frame = r.frameOf(page)
	}
	if left != noPage {
		r.call(matrix.Delete, left, frame)
	}
	if enters {
		r.call(matrix.Insert, page, frame)
	}
	return missed
}

// conflicts returns in order the frames of which one must be evicted to make room
// for the page, or none if any frame will do.
func (r *recorder[K]) conflicts(page uint32) []mapping.Slot {
	if r.banks == nil {
		return nil
	}
	if r.bank = r.banks.AppendConflicts(r.bank[:0], r.keys[page]); len(r.bank) == len(r.pageIn) {
		return nil
	}
	slices.Sort(r.bank)
	return r.bank
}

func (r *recorder[K]) call(verb matrix.Verb, page uint32, frame mapping.Slot) {
	if r.recording {
		r.ops = append(r.ops, matrix.Op[K]{Key: r.keys[page], Slot: frame, Verb: verb})
	}
	switch {
	case r.banks == nil:
	case verb == matrix.Insert:
		r.banks.Insert(r.keys[page], frame)
	case verb == matrix.Delete:
		r.banks.Delete(r.keys[page])
	}
}
