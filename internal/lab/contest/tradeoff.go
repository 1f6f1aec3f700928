package contest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/report"
)

// A family is the rows of one strategy in a race.
type family struct {
	// rows has one row for each distinct table. repeats has the groups of rows that
	// were the same table.
	rows    []result
	repeats [][]result
	// pick stands for the strategy. If dominant is set it wins or ties on every cost.
	// Otherwise it is the best balance.
	pick     result
	dominant bool
	// equals has the pick and the rows that tie with it on every cost.
	equals []result
}

// families groups a race's rows, which come fastest first.
func families(rows []result) (list []family) {
	for _, row := range rows {
		i := slices.IndexFunc(list, func(f family) bool { return f.rows[0].Strategy == row.Strategy })
		if i < 0 {
			i, list = len(list), append(list, family{})
		}
		list[i].rows = append(list[i].rows, row)
	}
	for i := range list {
		f := &list[i]
		f.setRepeatsAside()
		f.equals = slices.DeleteFunc(slices.Clone(f.rows), func(r result) bool { return slices.ContainsFunc(f.rows, r.losesTo) })
		if f.dominant = len(f.equals) > 0; !f.dominant {
			b := bestBalance(f.rows)
			f.equals = slices.DeleteFunc(slices.Clone(f.rows), func(r result) bool { return r.losesTo(b) || b.losesTo(r) })
		}
		slices.SortFunc(f.equals, breakTie)
		f.pick = f.equals[0]
	}
	return list
}

// setRepeatsAside keeps one row of each table, so that noise cannot choose among the rest.
func (f *family) setRepeatsAside() {
	var tables [][]result
	for _, r := range f.rows {
		if i := slices.IndexFunc(tables, func(t []result) bool { return r.sameTable(t[0]) }); i >= 0 {
			tables[i] = append(tables[i], r)
		} else {
			tables = append(tables, []result{r})
		}
	}
	f.rows = nil
	for _, same := range tables {
		f.rows = append(f.rows, slices.MinFunc(same, breakTie))
		if len(same) > 1 {
			f.repeats = append(f.repeats, same)
		}
	}
}

// breakTie orders rows by their settings, since their times differ only by noise. A tie
// is no reason to leave a default.
func breakTie(a, b result) int {
	x, y := a.settings(), b.settings()
	return cmp.Or(len(advice(x))-len(advice(y)), slices.CompareFunc(x, y, func(s, t setting) int {
		return cmp.Or(cmp.Compare(s.number, t.number), cmp.Compare(s.value, t.value))
	}))
}

// bestBalance passes over a row that another improves on at no cost, however the noise has
// placed their medians.
func bestBalance(rows []result) result {
	front := slices.DeleteFunc(slices.Clone(rows), func(r result) bool {
		return slices.ContainsFunc(rows, func(other result) bool { return r.losesTo(other) && !other.losesTo(r) })
	})
	if len(front) == 0 { // Ties are not transitive.
		front = rows
	}
	return slices.MinFunc(front, func(a, b result) int { return cmp.Compare(a.costProduct(front), b.costProduct(front)) })
}

// costProduct is least at the best balance: from there, every step multiplies some costs by
// more than it divides the rest. Conflicts count from a floor, or the last of them
// would be worth any time and memory.
func (r result) costProduct(among []result) float64 {
	const floor = 0.01
	product := r.Time.Median * max(1, r.BytesPerEntry) * (floor + r.conflictShare())
	if slices.ContainsFunc(among, func(other result) bool { return pauseCost.worse(r, other) }) {
		product *= pausePrice
	}
	return product
}

func (f family) allTie() bool { return f.dominant && len(f.equals) == len(f.rows) }

// split returns those of a row's settings that were swept, and the rest.
func (f family) split(r result) (swept, fixed []setting) {
	for i, s := range r.settings() {
		if slices.ContainsFunc(f.rows, func(other result) bool { return other.settings()[i] != s }) {
			swept = append(swept, s)
		} else {
			fixed = append(fixed, s)
		}
	}
	return swept, fixed
}

// name tells a row from the rest of its family.
func (f family) name(r result) string {
	swept, _ := f.split(r)
	return r.describe(swept)
}

func advice(settings []setting) (list []string) {
	for _, s := range settings {
		if s.advice != "" {
			list = append(list, s.advice)
		}
	}
	return list
}

// explain says which settings give the same table, and then what to set. Where no setting
// can be advised, it says what each step buys and costs.
func (f family) explain() (lines []string) {
	for _, same := range f.repeats {
		if line := describeRepeat(same); !slices.Contains(lines, line) { // Each hash may repeat it.
			lines = append(lines, line)
		}
	}
	swept, _ := f.split(f.pick)
	var lead string
	switch name := f.pick.Strategy; {
	case len(swept) == 0:
		return lines
	case differInEntries(f.rows):
		lead = "For " + name + ", each fill has the same buckets, and as many entries as it allows."
	case f.pick.Time.Busy && (!f.dominant || !leads(f.pick, f.rows)):
		lead = name + " gets no advice on its settings, since the machine was busy."
	case f.dominant:
		return append(lines, "For "+name+", "+f.advise(swept)+f.caveats(swept))
	default:
		lead = name + " has no setting that wins or ties on " + f.pick.costNames() + " together. " +
			"The best balance is at " + report.Listed(f.place()) + "." + f.caveats(swept)
	}
	return slices.Concat(lines, []string{lead}, f.steps(swept))
}

func describeRepeat(same []result) string {
	var fills []string
	for _, r := range slices.SortedFunc(slices.Values(same), func(a, b result) int { return cmp.Compare(a.Fill, b.Fill) }) {
		fills = append(fills, fmt.Sprint(r.Fill))
	}
	return fmt.Sprintf("%s gives the same table, of %s buckets, at fills %s.", same[0].Strategy, report.Whole(same[0].Stats.Size), report.Listed(fills))
}

// place names the pick's swept settings, and says which lie at an end of the sweep.
func (f family) place() (place []string) {
	for i, s := range f.pick.settings() {
		switch at, line := s.String(), f.line(i); {
		case len(line) < 2:
		case s.ordered && line[0].settings()[i] == s:
			place = append(place, at+" (the least tried)")
		case s.ordered && line[len(line)-1].settings()[i] == s:
			place = append(place, at+" (the most tried)")
		default:
			place = append(place, at)
		}
	}
	return place
}

// steps goes through each swept setting's values, with the others held at the pick's.
func (f family) steps(swept []setting) (steps []string) {
	for i, s := range f.pick.settings() {
		held := ""
		if others := slices.DeleteFunc(slices.Clone(swept), func(other setting) bool { return other == s }); len(others) > 0 {
			held = ", at " + report.Listed(phrases(others)) + ","
		}
		line := f.line(i)
		for n, to := range line[1:] {
			steps = append(steps, report.Bullet+fmt.Sprintf("Going from %s to %s%s %s.", line[n].settings()[i], to.settings()[i].value, held, step(line[n], to)))
		}
	}
	return steps
}

// advise words a dominant pick. Only one that has beaten the defaults is a reason to
// leave them.
func (f family) advise(swept []setting) string {
	costs := f.pick.costNames()
	allTie, wins := "all the values tried tie on "+costs+".", ": that wins or ties on "+costs+" together."
	values, changes := report.Listed(phrases(swept)), advice(swept)
	what := "set " + report.Listed(changes)
	switch {
	case f.allTie() && changes == nil:
		return "keep " + values + ": " + allTie
	case f.allTie():
		return allTie
	case changes == nil:
		return "keep " + values + wins
	case f.unraced() != nil:
		what = "the best of those tried is " + values
	}
	var ties []string
	for _, r := range f.equals[1:] {
		ties = append(ties, f.name(r))
	}
	return what + inATie(ties) + wins
}

// unraced returns the defaults that a sweep of their settings left out.
func (f family) unraced() (defaults []string) {
	swept, _ := f.split(f.pick)
	for i, s := range f.pick.settings() {
		if slices.Contains(swept, s) && !slices.ContainsFunc(f.rows, func(r result) bool { return r.settings()[i].advice == "" }) {
			defaults = append(defaults, s.name+" "+s.byDefault)
		}
	}
	return defaults
}

// caveats says what the race could not show of the settings.
func (f family) caveats(swept []setting) (words string) {
	if defaults := f.unraced(); defaults != nil {
		words += " The default, " + report.Listed(defaults) + ", was not raced."
	}
	if f.pick.Goroutines <= 1 && f.pick.Partitions != nil && slices.ContainsFunc(swept, func(s setting) bool { return s.name == "partitions" }) {
		words += " Only one goroutine ran, so no lock was contended; to choose the partitions, add more --goroutines."
	}
	return words
}

// line returns the rows that differ from the pick in the ith setting alone, in its
// order if it has one, and otherwise fastest first.
func (f family) line(i int) []result {
	rest := func(r result) []setting { return slices.Delete(r.settings(), i, i+1) }
	line := slices.DeleteFunc(slices.Clone(f.rows), func(r result) bool { return !slices.Equal(rest(r), rest(f.pick)) })
	slices.SortStableFunc(line, func(a, b result) int { return cmp.Compare(a.settings()[i].number, b.settings()[i].number) })
	return line
}
