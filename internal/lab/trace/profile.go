package trace

import (
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// A Profile has a trace's misses under LRU, for every pool size. A new or
// prefetched page takes a frame and is no miss. LRU has no rings.
type Profile struct {
	Summary
	// HiddenDepth, unless it is 0, says that the trace has only the misses of a pool,
	// which had from about so many frames to twice as many.
	HiddenDepth int

	reads int64   // the references that can miss
	hits  []int64 // hits[n] is the hits of a pool of n+1 frames; one entry a page

	sizes     []int // in order: those at which each relation's misses are kept
	relations []relationProfile
}

// A Relation is one relation's part of a trace, in a pool of some size.
type Relation struct {
	Name               string
	References, Misses int64
}

type relationProfile struct {
	Relation         // Its Misses are those of any pool.
	missesIn []int64 // missesIn[n] is the reads that miss in the first n+1 sizes only
}

// Profile reads the trace in one pass, and keeps no reference. Its memory follows the
// distinct pages. The sizes are for [Profile.ByRelation].
func (r *Reader) Profile(sizes ...int) (*Profile, error) {
	p := profiler{Profile: Profile{sizes: slices.Sorted(slices.Values(sizes))}}
	var relationOf []uint32 // by page
	numbers := map[mapping.RelFile]uint32{}
	summary, err := r.read(func(e event) {
		depth := p.play(e)
		if len(sizes) == 0 {
			return
		}
		if int(e.page) == len(relationOf) {
			if _, seen := numbers[e.tag.RelFile]; !seen {
				numbers[e.tag.RelFile], p.relations = uint32(len(numbers)), append(p.relations, relationProfile{})
			}
			relationOf = append(relationOf, numbers[e.tag.RelFile])
		}
		p.relations[relationOf[e.page]].count(e.kind, depth, p.sizes)
	})
	if err != nil {
		return nil, err
	}
	for file, n := range numbers {
		p.relations[n].Name = (&Trace{legend: r.out.legend}).RelationName(file)
	}
	return p.finish(summary), nil
}

func (r *relationProfile) count(kind Kind, depth int, sizes []int) {
	if kind.IsReference() {
		r.References++
	}
	switch {
	case !kind.CanMiss():
	case depth == absent:
		r.Misses++
	case depth >= sizes[0]:
		tooSmall, _ := slices.BinarySearch(sizes, depth+1)
		for len(r.missesIn) < tooSmall {
			r.missesIn = append(r.missesIn, 0)
		}
		r.missesIn[tooSmall-1]++
	}
}

// ByRelation divides among the relations the misses of one of the sizes that
// [Reader.Profile] was given: the smallest with at least so many frames.
func (p *Profile) ByRelation(frames int) (relations []Relation) {
	size, _ := slices.BinarySearch(p.sizes, frames)
	for _, r := range p.relations {
		for _, misses := range r.missesIn[min(size, len(r.missesIn)):] {
			r.Misses += misses
		}
		relations = append(relations, r.Relation)
	}
	return relations
}

// Profile returns what [Reader.Profile] would for the same source.
func (t *Trace) Profile() *Profile { return t.ProfileFrom(0) }

// ProfileFrom plays every one of Refs, and counts the misses from Refs[start] on.
func (t *Trace) ProfileFrom(start int) *Profile {
	var p profiler
	for i, page := range t.Refs {
		p.warming = i < start
		e := event{page: page, client: t.Client(i), kind: t.Kind(i)}
		if t.mayBeBehindPool() {
			e.tag = t.Tags[page]
		}
		p.play(e)
	}
	return p.finish(t.Summary)
}

// A profiler counts, in hits, the reads that find their page at each depth of an
// LRU stack.
type profiler struct {
	Profile
	stack   lruStack
	reuse   reuseDistances
	warming bool
}

func (p *profiler) play(e event) (depth int) {
	page, kind := e.page, e.kind
	if kind == Drop {
		p.stack.drop(page)
		return absent
	}
	if int(page) == len(p.hits) {
		p.hits = append(p.hits, 0)
	}
	if depth = p.stack.touch(page); !kind.CanMiss() {
		return depth
	}
	p.reuse.add(e, depth)
	if !p.warming {
		if p.reads++; depth != absent {
			p.hits[depth]++
		}
	}
	return depth
}

// finish sums the histogram in place: a read at depth d hits in every pool of
// more than d frames.
func (p *profiler) finish(summary Summary) *Profile {
	for d := 1; d < len(p.hits); d++ {
		p.hits[d] += p.hits[d-1]
	}
	p.Summary = summary
	if summary.mayBeBehindPool() {
		p.HiddenDepth = p.reuse.hiddenDepth()
	}
	return new(p.Profile)
}

// Misses returns the exact misses of an LRU pool that starts empty.
func (p *Profile) Misses(frames int) int64 {
	frames = min(frames, len(p.hits))
	if frames <= 0 {
		return p.reads
	}
	return p.reads - p.hits[frames-1]
}
