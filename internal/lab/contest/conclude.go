package contest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// conclude says which strategy of a race to choose, and then, on lines of their own,
// what the settings of each come to.
func conclude(race []family, t *report.Trace) string {
	var lines []string
	switch winner := choose(race); {
	case differInEntries(rowsOf(race)):
		lines = append(lines, "the tables hold different numbers of entries, so this shows what a fuller table costs, and not which to choose.")
	case winner.pick.Time.Busy && !leads(winner.pick, rowsOf(eligible(race))):
		lines = append(lines, "the machine was busy, and no table leads beyond doubt.")
	case len(race) == 1 && (!winner.dominant || len(winner.rows) == 1 && winner.repeats != nil):
		// There was nothing to choose, and the family's own lines say why.
	default:
		lines = append(lines, recommend(race, winner))
	}
	for _, f := range race {
		lines = append(lines, f.explain()...)
	}
	return describeLoad(race, t) + ": " + strings.Join(lines, "\n")
}

// recommend says why the winner won, comparing the strategies each by its family's pick.
func recommend(race []family, winner family) string {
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
	if winner.allTie() {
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
	return words + describePause(race, best) + passed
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

// describePause gives the best row's longest operation, and names the fastest table whose
// own was far shorter. A table that was made at its full size is no match for one that grew.
func describePause(race []family, best result) string {
	if best.pause == 0 {
		return ""
	}
	words := " Its longest operation took " + duration(best.pause)
	for _, f := range race {
		if pauseCost.worse(best, f.pick) && (f.pick.grown || !best.grown) {
			return fmt.Sprintf("%s, against %s for %s.", words, duration(f.pick.pause), f.name(f.pick))
		}
	}
	return words + "."
}

func duration(ns float64) string {
	if ns < 1e6 {
		return text.Short(ns/1e3) + " µs"
	}
	return text.Short(ns/1e6) + " ms"
}

// rivals returns the strategies that tie with the best, and says why others that are no
// slower were passed over: the first of them, and the first that pauses.
func rivals(race []family, best result) (ties []string, passed string) {
	if best.Time.Busy { // A small difference then means nothing, either way.
		return nil, ""
	}
	toldPause := false
	for _, f := range race {
		if f.pick.Strategy == best.Strategy {
			continue
		}
		rival := f.pick
		if !f.dominant && timeCost.worse(rival, best) {
			rival = f.rows[0]
		}
		tied, drawback := measure.Compare(rival.Time, best.Time).Tie(), f.drawback(rival, best)
		pauses := pauseCost.worse(rival, best)
		switch {
		case timeCost.worse(rival, best):
		case drawback == "":
			ties = append(ties, f.name(rival))
		case passed == "" || pauses && !toldPause:
			speed := "faster"
			if tied {
				speed = "as fast"
			}
			passed += fmt.Sprintf(" %s is %s, but %s.", f.name(rival), speed, drawback)
			toldPause = pauses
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
	case pauseCost.worse(r, best):
		return "pauses for up to " + duration(r.pause)
	case f.isForeign() && timeCost.worse(best, r):
		return "is here only for comparison"
	case memoryCost.worse(r, f.pick):
		return fmt.Sprintf("takes %.1f bytes an entry, against %.1f for %s", r.BytesPerEntry, f.pick.BytesPerEntry, f.name(f.pick))
	}
	return ""
}

// describeLoad names what the tables were raced on.
func describeLoad(race []family, t *report.Trace) string {
	row := race[0].rows[0]
	words := "For workload " + row.Workload
	switch {
	case row.Workload == "" && row.Key == matrix.PageKey:
		words = "For this trace with " + t.Size(row.Frames)
	case row.Workload == "":
		words = fmt.Sprintf("For this trace with %s frames", report.Whole(row.Frames))
	}
	var changes []string
	if row.Mix != "" {
		changes = append(changes, "mix "+row.Mix)
	}
	if row.Skew != nil {
		changes = append(changes, fmt.Sprint("skew ", *row.Skew))
	}
	if changes != nil {
		words += " (" + strings.Join(changes, ", ") + ")"
	}
	if row.Entries > 0 && !differInEntries(rowsOf(race)) {
		words += fmt.Sprintf(" at %s entries", report.Whole(row.Entries))
	}
	if row.Goroutines > 1 {
		words += fmt.Sprintf(" and %d goroutines", row.Goroutines)
	}
	return words
}
