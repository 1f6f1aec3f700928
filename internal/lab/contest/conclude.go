package contest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/report/text"
	"github.com/bufmap/bufmap/mapping"
)

// conclude says which strategy of a race to choose, and then, on lines of their own,
// what the settings of each come to.
func conclude(race []family, t *report.Trace, pinned bool) string {
	var lines []string
	if pinned {
		lines = append(lines, "the load is pinned, which shows what a load costs, and not what to choose.")
	} else if len(race) > 1 || !race[0].hasKnee() {
		lines = append(lines, recommend(race))
	}
	for _, f := range race {
		lines = append(lines, f.explain(pinned)...)
	}
	return load(race, t) + ": " + strings.Join(lines, "\n")
}

// recommend compares the strategies, each by its family's pick.
func recommend(race []family) string {
	winner := choose(race)
	best := winner.pick
	// Only a table that has beaten the default is a reason to leave it.
	defaultRaced := slices.ContainsFunc(race, family.isDefault)
	beatsDefault := defaultRaced && !winner.isDefault()
	verdict := "is the best of those tried"
	if beatsDefault {
		verdict = "suits best"
	} else if len(race) == 1 && len(winner.rows) == 1 {
		verdict += ", and the only one"
	}
	name := winner.name(best)
	if winner.hasKnee() {
		name = best.Strategy + ", at its knee,"
	} else if winner.allTie() {
		name = best.Strategy
	}
	words := fmt.Sprintf("%s %s, at %.1f ns an operation", name, verdict, best.Time.Median)

	ties, passed := rivals(race, best)
	switch words += inATie(ties) + "."; {
	case beatsDefault && best.traits&matrix.Outside != 0: // It has no build tag.
	case beatsDefault:
		words += " Select it with -tags bufmap_" + best.Strategy + "."
	case defaultRaced:
		words += " It is the default."
	case !winner.isForeign():
		words += " The default, " + defaultStrategy() + ", was not raced."
	}
	// Without these it would be another table than the one timed.
	_, fixed := winner.split(best)
	if fixed = slices.DeleteFunc(fixed, func(s setting) bool { return s.advice == "" }); len(fixed) > 0 {
		words += " It was raced with " + report.Listed(phrases(fixed)) + "."
	}
	return words + passed
}

func inATie(others []string) string {
	switch {
	case len(others) > 3:
		return fmt.Sprintf(", in a tie with %d others", len(others))
	case len(others) > 0:
		return ", in a tie with " + report.Listed(others)
	}
	return ""
}

// choose passes over the tables that are kept for comparison. It prefers the fewest
// conflict misses, since one read from disk outweighs a thousand lookups; then
// speed; and among ties, the default.
func choose(race []family) family {
	if candidates := slices.DeleteFunc(slices.Clone(race), family.isForeign); len(candidates) > 0 {
		race = candidates
	}
	best := slices.MinFunc(race, func(a, b family) int {
		return cmp.Or(cmp.Compare(a.pick.conflictShare(), b.pick.conflictShare()), cmp.Compare(a.pick.Time.Median, b.pick.Time.Median))
	})
	if i := slices.IndexFunc(race, family.isDefault); i >= 0 && !timeCost.worse(race[i].pick, best.pick) {
		return race[i]
	}
	return best
}

// rivals returns the strategies that tie with the best, and a sentence on why the
// first other table that is no slower was passed over, if there is one.
func rivals(race []family, best result) (ties []string, passed string) {
	for _, f := range race {
		if f.pick.Strategy == best.Strategy {
			continue
		}
		rival := f.pick
		if f.hasKnee() && timeCost.worse(rival, best) {
			rival = f.rows[0]
		}
		tied, drawback := measure.Compare(rival.Time, best.Time).Tie(), f.drawback(rival, best)
		switch {
		case timeCost.worse(rival, best):
		case drawback == "":
			ties = append(ties, f.name(rival))
		case passed == "" && tied:
			passed = fmt.Sprintf(" %s is as fast, but %s.", f.name(rival), drawback)
		case passed == "":
			passed = fmt.Sprintf(" %s is faster, but %s.", f.name(rival), drawback)
		}
	}
	return ties, passed
}

func (f family) drawback(r, best result) string {
	switch conflicts := r.conflictShare() > best.conflictShare(); {
	case conflicts && r.Misses <= best.Misses:
		return fmt.Sprintf("refuses %s%% of the inserts", text.Short(100*r.refusedShare()))
	case conflicts:
		return fmt.Sprintf("misses %s more times, and a miss is a read from disk", report.Whole(r.Misses-best.Misses))
	case f.isForeign() && timeCost.worse(best, r):
		return "is here only for comparison"
	case memoryCost.worse(r, f.pick):
		return fmt.Sprintf("takes %.1f bytes an entry, against %.1f at its knee", r.BytesPerEntry, f.pick.BytesPerEntry)
	}
	return ""
}

func defaultStrategy() string { return matrix.Strategies[mapping.Tag]()[0].Name }

func (f family) isDefault() bool { return f.pick.Strategy == defaultStrategy() }
func (f family) isForeign() bool { return f.pick.traits&matrix.Foreign != 0 }

// load names what the tables were raced on.
func load(race []family, t *report.Trace) string {
	row := race[0].rows[0]
	switch {
	case row.Workload == "" && row.Key == matrix.PageKey:
		return "For this trace with " + t.Size(row.Frames)
	case row.Workload == "":
		return fmt.Sprintf("For this trace with %s frames", report.Whole(row.Frames))
	}
	words := "For workload " + row.Workload
	if !slices.ContainsFunc(race, func(f family) bool {
		return slices.ContainsFunc(f.rows, func(r result) bool { return r.Entries != row.Entries })
	}) {
		words += fmt.Sprintf(" at %s entries", report.Whole(row.Entries))
	}
	if row.Goroutines > 1 {
		words += fmt.Sprintf(" and %d goroutines", row.Goroutines)
	}
	return words
}
