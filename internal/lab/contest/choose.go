package contest

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// choose prefers the fewest conflict misses, since one read from disk outweighs a thousand
// lookups; then far shorter pauses, at a price; then speed; and among ties, the default.
func choose(race []family) family {
	left := eligible(race)
	least := func(of func(result) float64) family {
		return slices.MinFunc(left, func(a, b family) int { return cmp.Compare(of(a.pick), of(b.pick)) })
	}
	fewest := least(result.conflictShare).pick.conflictShare()
	left = slices.DeleteFunc(left, func(f family) bool { return f.pick.conflictShare() > fewest })
	fastest := least(timeCost.of).pick
	left = slices.DeleteFunc(left, func(f family) bool { return f.pick.Time.Median > pausePrice*fastest.Time.Median })
	steadiest := least(pauseCost.of).pick
	left = slices.DeleteFunc(left, func(f family) bool { return pauseCost.worse(f.pick, steadiest) })
	best := least(timeCost.of)
	if i := slices.IndexFunc(left, family.isDefault); i >= 0 && !timeCost.worse(left[i].pick, best.pick) {
		return left[i]
	}
	return best
}

// leads reports whether a row is faster than each other beyond doubt.
func leads(r result, rows []result) bool {
	return !slices.ContainsFunc(rows, func(other result) bool {
		return other.String() != r.String() && !timeCost.worse(other, r)
	})
}

// eligible passes over the tables that are kept for comparison, unless there are no others.
func eligible(race []family) []family {
	if ours := slices.DeleteFunc(slices.Clone(race), family.isForeign); len(ours) > 0 {
		return ours
	}
	return slices.Clone(race)
}

func rowsOf(race []family) (rows []result) {
	for _, f := range race {
		rows = append(rows, f.rows...)
	}
	return rows
}

func defaultStrategy() string { return matrix.Strategies[mapping.Tag]()[0].Name }

func (f family) isDefault() bool { return f.pick.Strategy == defaultStrategy() }
func (f family) isForeign() bool { return f.pick.traits&matrix.Foreign != 0 }
