package contest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

// conclude says which table of a race to choose. Its rows come fastest first.
func conclude(rows []report.Row, t *report.Trace) string {
	best := choose(rows)
	winner := describe(best, rows)
	// Only a table that has beaten the default is a reason to leave it.
	defaultRaced := slices.ContainsFunc(rows, func(r report.Row) bool { return r.Strategy == defaultStrategy() })
	beatsDefault := defaultRaced && best.Strategy != defaultStrategy()
	verdict := "is the best of those tried"
	if beatsDefault {
		verdict = "suits best"
	} else if len(rows) == 1 {
		verdict += ", and the only one"
	}
	text := fmt.Sprintf("%s: %s %s, at %.1f ns an operation", setting(rows, t), winner, verdict, best.Time.Median)

	var ties, passed []string
	for _, row := range rows {
		switch ratio := measure.Compare(row.Time, best.Time); {
		case describe(row, rows) == winner, row.Rank > best.Rank:
		case ratio.Tie() && conflicts(row) <= conflicts(best):
			ties = append(ties, describe(row, rows))
		case !ratio.Slower():
			speed := "faster"
			if ratio.Tie() {
				speed = "as fast"
			}
			passed = append(passed, fmt.Sprintf(" %s is %s, but %s.", describe(row, rows), speed, drawback(row, best)))
		}
	}
	switch {
	case len(ties) > 3:
		text += fmt.Sprintf(", in a tie with %d others", len(ties))
	case len(ties) > 0:
		text += ", in a tie with " + report.Listed(ties)
	}
	switch text += "."; {
	case beatsDefault:
		text += " Select it with -tags bufmap_" + best.Strategy + "."
	case defaultRaced:
		text += " It is the default."
	case !foreign(best):
		text += " The default, " + defaultStrategy() + ", was not raced."
	}
	text += howToConfigure(best)
	if len(passed) > 0 {
		text += passed[0]
	}
	return text + bestSettings(rows, best)
}

// bestSettings names the best bank size or fill of each strategy that was raced at
// several, unless it is the winner's, which has been named.
func bestSettings(rows []report.Row, winner report.Row) (text string) {
	for _, s := range matrix.Strategies[mapping.Tag]() {
		own := slices.DeleteFunc(slices.Clone(rows), func(r report.Row) bool { return r.Strategy != s.Name })
		if s.Name == winner.Strategy || !slices.ContainsFunc(own, func(r report.Row) bool { return r.BankSize != own[0].BankSize || r.Fill != own[0].Fill }) {
			continue
		}
		best := choose(own)
		if best.BankSize == 0 {
			text += fmt.Sprintf(" The best fill for %s is %v, at %.1f ns.", s.Name, best.Fill, best.Time.Median)
			continue
		}
		text += fmt.Sprintf(" The best bank size for %s is %d, at %.1f ns with %s conflict misses", s.Name, best.BankSize, best.Time.Median, report.Whole(conflicts(best)))
		if fastest := own[0]; fastest.BankSize != best.BankSize {
			text += fmt.Sprintf("; the fastest is %d, at %.1f ns with %s", fastest.BankSize, fastest.Time.Median, report.Whole(conflicts(fastest)))
		}
		text += "."
	}
	return text
}

// choose prefers our own tables to those kept for comparison; then the fewest
// conflict misses, since one read from disk outweighs a thousand lookups; then
// speed; and among ties, the default.
func choose(rows []report.Row) report.Row {
	if ours := slices.DeleteFunc(slices.Clone(rows), foreign); len(ours) > 0 {
		rows = ours
	}
	best := rows[0]
	for _, row := range rows {
		if conflicts(row) < conflicts(best) {
			best = row
		}
	}
	if best.Strategy != defaultStrategy() {
		for _, row := range rows {
			if row.Strategy == defaultStrategy() && !measure.Compare(row.Time, best.Time).Slower() {
				return row
			}
		}
	}
	return best
}

func defaultStrategy() string { return matrix.Strategies[mapping.Tag]()[0].Name }

func foreign(row report.Row) bool {
	s, _ := matrix.FindStrategy[mapping.Tag](row.Strategy)
	return s.Has(matrix.Foreign)
}

func conflicts(row report.Row) int64 {
	if row.Conflicts == nil {
		return 0
	}
	return max(0, *row.Conflicts)
}

func drawback(row, best report.Row) string {
	if extra := conflicts(row) - conflicts(best); extra > 0 {
		return fmt.Sprintf("misses %s more times, and a miss is a read from disk", report.Whole(extra))
	}
	return "is here only for comparison"
}

// howToConfigure names the fields without which the strategy is another table
// than the one timed.
func howToConfigure(row report.Row) string {
	var fields []string
	if s, _ := matrix.FindStrategy[mapping.Tag](row.Strategy); s.Has(matrix.TakesHash) {
		fields = appendField(fields, "Hash", row.Hash, matrix.DefaultHash)
	}
	fields = appendField(fields, "FillFactor", row.Fill, defaultFill)
	fields = appendField(fields, "BankSize", row.BankSize, defaultBankSize)
	fields = appendField(fields, "Scan", row.Scan, banked.Vector.String())
	fields = appendField(fields, "Partitions", row.Partitions, defaultPartitions)
	if fields == nil {
		return ""
	}
	return " In its Config, set " + report.Listed(fields) + "."
}

func appendField[T comparable](fields []string, name string, value, byDefault T) []string {
	if cmp.Or(value, byDefault) == byDefault {
		return fields
	}
	return append(fields, fmt.Sprint(name, " to ", value))
}

func setting(rows []report.Row, t *report.Trace) string {
	row := rows[0]
	switch {
	case row.Workload == "" && row.Key == matrix.PageKey:
		return "For this trace with " + t.Size(row.Frames)
	case row.Workload == "":
		return fmt.Sprintf("For this trace with %s frames", report.Whole(row.Frames))
	}
	text := "For workload " + row.Workload
	if !slices.ContainsFunc(rows, func(r report.Row) bool { return r.Entries != row.Entries }) {
		text += fmt.Sprintf(" at %s entries", report.Whole(row.Entries))
	}
	if row.Goroutines > 1 {
		text += fmt.Sprintf(" and %d goroutines", row.Goroutines)
	}
	return text
}

// describe names a row by its strategy, and by whatever sets it apart from others
// of that strategy.
func describe(row report.Row, rows []report.Row) string {
	parameters := func(r report.Row) []string {
		return []string{
			r.Hash + " hash", fmt.Sprint("fill ", r.Fill), fmt.Sprint("banks of ", r.BankSize),
			r.Scan + " scan", fmt.Sprint(r.Partitions, " partitions"),
		}
	}
	var telling []string
	for i, parameter := range parameters(row) {
		if slices.ContainsFunc(rows, func(r report.Row) bool { return r.Strategy == row.Strategy && parameters(r)[i] != parameter }) {
			telling = append(telling, parameter)
		}
	}
	if telling == nil {
		return row.Strategy
	}
	return row.Strategy + " (" + strings.Join(telling, ", ") + ")"
}
