package optimistic

// This file says when a table is to be replaced. Loads are in entries a bucket.
const (
	// restingLoad is that of a table that holds its Capacity, and every move aims
	// at it. The other loads are so far from it that no move undoes the last.
	restingLoad = 4.0
	minLoad     = 1.5
	maxLoad     = 6.4
	// maxWornLoad replaces maxLoad in a worn table. Below it churn does little harm.
	maxWornLoad = 4.8
)

// wornShare is the share of filter bits that are set in a worn table, and so of
// the misses that must search past their home. Filling a table to maxLoad sets about
// half as many. Churn sets more, since an entry that has spilled never returns.
const wornShare = 0.1

// smallestShrunk is the number of buckets below which shrinking would save less
// than it costs.
const smallestShrunk = 16

func bucketsFor(entries int) int { return entries/restingLoad + 1 }

// crowded reports whether the entries are too many for the buckets, which are those of
// the table or of one stripe.
func (t *table[K]) crowded(entries int, buckets uintptr) bool {
	load := maxLoad
	if float64(t.filterBitsSet.Load()) > wornShare*filterBits*float64(t.buckets) {
		load = maxWornLoad
	}
	return float64(entries) >= load*float64(buckets)
}

// sparse reports whether the table has too few entries.
func (t *table[K]) sparse(entries int) bool {
	return t.minPerStripe != 0 && float64(entries) < minLoad*float64(t.buckets)
}

// Adding up the counts reads a cache line of every stripe. So a writer that has only
// one stripe does that in two cases, and only if its own stripe's count suggests it.

// mustGrow is for an insert that finds its home full.
func (t *table[K]) mustGrow(s *stripe[K]) bool {
	return t.crowded(int(s.count()), t.stripeBuckets()) && t.crowded(t.len(), t.buckets)
}

// mayShrink is for a delete, which leaves its bucket with the given control bytes.
// It reports whether to add up the counts.
func (t *table[K]) mayShrink(s *stripe[K], rest uint64) bool {
	return s.count() < t.minPerStripe && rest == 0
}
