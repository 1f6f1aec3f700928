package filecache

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
)

type objectID struct {
	name string // empty if the object is one file's alone
	size int64
}

// An object is a range of the pool's keys, and what is known of the scans over it.
type object struct {
	id             objectID
	firstKey, keys uint64

	// Guarded by the cache's lock.
	files       int    // that are open
	cached      []span // covers the pages that the pool was given, if it has no name
	streams     streams
	closesEarly bool // a file's Close has cancelled a window
}

// Two jobs visit every frame. Close does so only for a file that has cached a span for every
// framesPerStep frames, and sweep only after a Close for every framesPerStep frames.
const framesPerStep = 64

// noteCached notes pages that the pool was given, so that Close need not search a large
// pool for a few. When the spans are many, one replaces them.
func (o *object) noteCached(s span, frames int) {
	last := len(o.cached) - 1
	switch {
	case o.id.name != "": // Its pages are never dropped.
	case last >= 0 && o.cached[last].from <= s.from && s.from <= o.cached[last].to:
		o.cached[last].to = max(o.cached[last].to, s.to)
	case len(o.cached) > frames/framesPerStep:
		o.cached = []span{{0, int64(o.keys)}}
	default:
		o.cached = append(o.cached, s)
	}
}

// objects gives out keys, and finds objects by name. The cache's lock guards it.
type objects struct {
	nextKey uint64
	named   map[objectID]*object
	// kept is the names that the last sweep left, and closes the files closed since.
	kept, closes int
}

// open returns the object of one more file.
func (t *objects) open(id objectID, pages uint64) (*object, error) {
	o := t.named[id]
	if o == nil {
		// Rule 1. Keys without gaps are what the direct table finds fastest.
		if pages > math.MaxUint64-t.nextKey {
			return nil, fmt.Errorf("filecache: the size is %d, and one cache can open only 2^64 pages in all", id.size)
		}
		o = &object{id: id, firstKey: t.nextKey, keys: pages}
		t.nextKey += pages
		if id.name != "" {
			t.named[id] = o
		}
	}
	o.files++
	return o, nil
}

// close undoes an open, once the file's calls have ended. It returns the spans that
// nobody can read again.
func (t *objects) close(o *object, ps *pages, listed map[uint64]*call) (unreachable []span) {
	o.files--
	if o.id.name == "" {
		return o.cached
	}
	t.closes++
	if min(t.closes, len(t.named)) > t.kept/2+ps.frames/framesPerStep {
		t.sweep(ps, listed)
	}
	return nil
}

// sweep forgets the names that have neither an open file nor a page left.
func (t *objects) sweep(ps *pages, listed map[uint64]*call) {
	kept := make(map[objectID]*object)
	var closed []*object
	for id, o := range t.named {
		if o.files > 0 {
			kept[id] = o
		} else if o.keys > 0 {
			closed = append(closed, o)
		}
	}
	slices.SortFunc(closed, func(a, b *object) int { return cmp.Compare(a.firstKey, b.firstKey) })
	pagesOf := make([]int, len(closed))
	count := func(key uint64) {
		i := sort.Search(len(closed), func(i int) bool { return closed[i].firstKey+closed[i].keys > key })
		if i < len(closed) && closed[i].firstKey <= key {
			pagesOf[i]++
		}
	}
	for key := range ps.pool.All() {
		count(key)
	}
	for key := range listed {
		count(key)
	}
	for i, o := range closed {
		if pagesOf[i] > 0 {
			kept[o.id] = o
		}
		if len(o.streams.all) > max(pagesOf[i], minStreams) {
			o.streams.all = nil // One cached page must not keep a thousand streams.
		}
	}
	t.named, t.kept, t.closes = kept, len(kept), 0
}
