package policy

import "math/bits"

const (
	ghostsPerFrame  = 3
	ghostsPerBucket = 8 // a cache line
)

// A ghost is the history of a page that was evicted.
type ghost struct {
	fingerprint uint32
	history
}

// ghosts is a hash table that forgets: a full bucket drops the page that has gone
// unused for longest.
type ghosts struct {
	buckets [][ghostsPerBucket]ghost
	polled  int    // the bucket that poll took last
	warmed  uint32 // keeps the compiler from dropping warm's load
}

// resize starts an empty table, unless the present one is about the right size.
func (g *ghosts) resize(frames int) {
	want := (frames/ghostsPerBucket + 1) * ghostsPerFrame
	if have := len(g.buckets); max(want-have, have-want) > want/8 {
		// On huge pages, the first few evictions would fault the whole table in.
		*g = ghosts{buckets: make([][ghostsPerBucket]ghost, want)}
	}
}

func (g *ghosts) bucket(hash uint64) *[ghostsPerBucket]ghost {
	i, _ := bits.Mul64(hash, uint64(len(g.buckets)))
	return &g.buckets[i]
}

// warm brings a bucket into the processor's cache.
func (g *ghosts) warm(hash uint64) { g.warmed += g.bucket(hash)[0].fingerprint }

func (g *ghosts) add(hash uint64, h history, lap uint16) {
	bucket := g.bucket(hash)
	var oldest uint32 // an age and a place, so that max finds both without a branch
	for i := uint32(ghostsPerBucket - 1); i < ghostsPerBucket; i-- {
		if bucket[i].class == empty {
			oldest = i
			break
		}
		oldest = max(oldest, uint32(lap-bucket[i].last)*ghostsPerBucket+i)
	}
	bucket[oldest%ghostsPerBucket] = ghost{uint32(hash), h}
}

// take removes the page's ghost and returns its history, which is of the class
// empty if there was none.
func (g *ghosts) take(hash uint64) (h history) {
	bucket := g.bucket(hash)
	for i := range bucket {
		if bucket[i].fingerprint == uint32(hash) {
			h, bucket[i] = bucket[i].history, ghost{}
			break
		}
	}
	return h
}

// poll tells the model of the lap that the ghosts of so many frames have spent
// unused. Without it the model would hear only of the ghosts that come back. A
// sample stands for them all, and neighbours in a hash table are a fair one.
func (g *ghosts) poll(m *model, frames int, lap uint16) {
	const framesPerBucket = 128
	n := (frames + framesPerBucket - 1) / framesPerBucket
	weight := uint32(max(frames*ghostsPerFrame/(n*ghostsPerBucket), 1))
	for range n {
		if g.polled++; g.polled == len(g.buckets) {
			g.polled = 0
		}
		for i := range ghostsPerBucket {
			h := &g.buckets[g.polled][i].history
			m.laps[h.cellAt(h.idle(lap))] += weight
		}
	}
}
