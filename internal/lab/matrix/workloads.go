package matrix

import "github.com/bufmap/bufmap/internal/errtext"

// A Workload describes a load, for a table of any size. A copy with another Mix or
// Skew is a workload too.
type Workload struct {
	Name, About string
	// Mix is zero for a workload that only fills an empty table.
	Mix Mix
	// Skew is Zipf's exponent for the keys that hit. Zero is uniform.
	Skew float64

	// space is nil for scattered pages.
	space   space
	pattern pattern
}

// A pattern is the way in which hits visit the entries.
type pattern int

const (
	anyEntry      pattern = iota
	fourEntries           // at random among four
	inOrder               // each goroutine from a start of its own
	heapThenIndex         // a random pair of neighbours, as in replaying an insert into a partitioned table
)

// Workloads is the one list of workloads.
func Workloads() []Workload {
	hits := Mix{Hits: 100}
	return []Workload{
		{Name: "hit", About: "lookups that hit, uniformly at random", Mix: hits},
		{Name: "miss", About: "lookups that miss", Mix: Mix{Misses: 100}},
		{Name: "zipf", About: "hits under Zipf's law, with exponent 1.01", Mix: hits, Skew: 1.01},
		{Name: "hot", About: "hits on four hot pages", Mix: hits, pattern: fourEntries},
		{Name: "scan", About: "hits on one table's blocks, in order", Mix: hits, space: consecutive, pattern: inOrder},
		{Name: "churn", About: "a delete and an insert in turn, at constant size", Mix: Mix{Churn: 100}},
		{Name: "mixed", About: "90% hits and 10% churn, or the shares of --mix", Mix: Mix{Hits: 90, Churn: 10}},
		{Name: "grow", About: "inserts into a table that starts empty"},
		{Name: "recovery", About: "hits on 1,000 partitions, heap and index in turn", Mix: hits, space: heapsAndIndexes, pattern: heapThenIndex},
		{Name: "databases", About: "hits on the same 100 catalogs in many databases", Mix: hits, space: catalogs},
	}
}

// StartsEmpty reports whether the workload grows a table from nothing. It then has no Mix.
func (w Workload) StartsEmpty() bool { return w.Mix == Mix{} }

// TakesSkew reports whether the workload has hits, and draws them at random.
func (w Workload) TakesSkew() bool { return w.Mix.Hits > 0 && w.pattern != inOrder }

// FindWorkload returns the workload of the given name.
func FindWorkload(name string) (Workload, error) {
	return errtext.Find("workload", name, Workloads(), func(w Workload) string { return w.Name })
}
