// Package replay runs a trace through a pool's replacement policy, and records
// the lookups, inserts and deletes that result. Timing that record times the
// mapper alone.
package replay

import (
	"context"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// Window is the most references that a recording's script covers. A longer trace
// is counted whole, and timed on its end, from the pool as it then stood.
const Window = 500_000

// A Trace is a sequence of references to keys.
type Trace[K comparable] struct {
	Keys []K
	Refs []uint32 // indexes into Keys
}

// Relations returns the references to relations that lie behind those to pages.
func Relations(pages Trace[mapping.Tag]) Trace[mapping.RelFileBackend] {
	var t Trace[mapping.RelFileBackend]
	numbers := make(map[mapping.RelFile]uint32)
	relationOf := make([]uint32, len(pages.Keys))
	for i, page := range pages.Keys {
		n, seen := numbers[page.RelFile]
		if !seen {
			n = uint32(len(t.Keys))
			numbers[page.RelFile] = n
			t.Keys = append(t.Keys, mapping.RelFileBackend{RelFile: page.RelFile, Backend: -1})
		}
		relationOf[i] = n
	}
	t.Refs = make([]uint32, len(pages.Refs))
	for i, page := range pages.Refs {
		t.Refs[i] = relationOf[page]
	}
	return t
}

// A Recording is what a trace did to a pool.
type Recording[K comparable] struct {
	Misses int64
	Script *matrix.Script[K]
}

// Record replays a trace through a pool that starts empty. If banks is not nil
// it is an empty table that the pool must fit its pages into: a page whose bank is
// full evicts one of that bank, however many frames are free.
func Record[K comparable](ctx context.Context, t Trace[K], frames int, policy Policy, banks mapping.Mapper[K]) (Recording[K], error) {
	p := pool[K]{
		keys: t.Keys, banks: banks,
		frameOf: slices.Repeat([]mapping.Slot{mapping.NoSlot}, len(t.Keys)),
		frames:  min(frames, len(t.Keys)),
	}
	p.policy = policy.new(p.frames)
	r := Recording[K]{Script: &matrix.Script[K]{Entries: frames, Ending: matrix.Rewind}}
	for i, page := range t.Refs {
		if i%(1<<16) == 0 && ctx.Err() != nil {
			return r, ctx.Err()
		}
		if i == max(0, len(t.Refs)-Window) {
			p.recording = true
			for frame, page := range p.pageIn {
				p.record(matrix.Insert, page, mapping.Slot(frame))
			}
			r.Script.Preload, p.ops = p.ops, nil
		}
		if !p.fetch(page) {
			r.Misses++
		}
	}
	r.Script.Parts = [][]matrix.Op[K]{p.ops}
	return r, nil
}

type pool[K comparable] struct {
	keys    []K
	frames  int
	frameOf []mapping.Slot // by page
	pageIn  []uint32       // by frame, for those used so far
	policy  policy

	banks     mapping.Mapper[K]
	conflicts []mapping.Slot

	recording bool
	ops       []matrix.Op[K]
}

func (p *pool[K]) record(verb matrix.Verb, page uint32, frame mapping.Slot) {
	if p.recording {
		p.ops = append(p.ops, matrix.Op[K]{Key: p.keys[page], Slot: frame, Verb: verb})
	}
}

// fetch brings a page into the pool, and reports whether it was there.
func (p *pool[K]) fetch(page uint32) (hit bool) {
	frame := p.frameOf[page]
	p.record(matrix.Lookup, page, frame)
	if hit = frame != mapping.NoSlot; !hit {
		frame = p.vacate(page)
		p.frameOf[page], p.pageIn[frame] = frame, page
		p.record(matrix.Insert, page, frame)
		if p.banks != nil {
			p.banks.Insert(p.keys[page], frame)
		}
	}
	p.policy.use(frame, hit)
	return hit
}

// vacate returns an empty frame that the page may take.
func (p *pool[K]) vacate(page uint32) (frame mapping.Slot) {
	if p.banks != nil {
		p.conflicts = p.banks.AppendConflicts(p.conflicts[:0], p.keys[page])
	}
	switch n := len(p.conflicts); {
	case n > 0 && n < p.frames:
		frame = p.policy.victimAmong(p.conflicts)
	case len(p.pageIn) < p.frames:
		p.pageIn = append(p.pageIn, 0)
		return mapping.Slot(len(p.pageIn) - 1)
	default:
		frame = p.policy.victim()
	}
	old := p.pageIn[frame]
	p.frameOf[old] = mapping.NoSlot
	p.record(matrix.Delete, old, frame)
	if p.banks != nil {
		p.banks.Delete(p.keys[old])
	}
	return frame
}
