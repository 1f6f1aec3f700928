package mapping

import "fmt"

// Stats describes a table's shape, in the terms of PostgreSQL's simplehash.
// Each strategy's Stats method says what a bucket and a step are for it.
type Stats struct {
	// Size is the number of places that an entry can take or hang from, so
	// that Members/Size is the load.
	Size int64
	// Members is the number of entries.
	Members int64
	// Bytes is the memory that the table holds.
	Bytes int64
	// TotalChain and MaxChain are the sum and the largest of the entries'
	// chains. A chain is the number of steps from an entry's home bucket to it.
	TotalChain, MaxChain int64
	// TotalCollisions and MaxCollisions are the sum and the largest of the
	// buckets' collisions: the entries whose home a bucket is, less one.
	TotalCollisions, MaxCollisions int64
}

// String formats s as simplehash's statistics line.
func (s Stats) String() string {
	return fmt.Sprintf("size: %d, members: %d, filled: %f, "+
		"total chain: %d, max chain: %d, avg chain: %f, "+
		"total_collisions: %d, max_collisions: %d, avg_collisions: %f",
		s.Size, s.Members, share(s.Members, s.Size),
		s.TotalChain, s.MaxChain, share(s.TotalChain, s.Members),
		s.TotalCollisions, s.MaxCollisions, share(s.TotalCollisions, s.Members))
}

func share(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// StatsOf computes m's statistics, which takes a walk over the table, or
// reports false if m gives none. A mapper gives them by having the method
//
//	Stats() (Stats, bool)
//
// whose second result lets a wrapper pass on that its mapper has none.
func StatsOf[K comparable](m Mapper[K]) (Stats, bool) {
	if s, ok := m.(interface{ Stats() (Stats, bool) }); ok {
		return s.Stats()
	}
	return Stats{}, false
}
