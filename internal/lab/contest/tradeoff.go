package contest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A cost is one of the things that a setting trades for the others.
type cost struct {
	less, more, unit string
	of               func(result) float64
	// worse reports whether a costs more than b, beyond a tie.
	worse func(a, b result) bool
}

// memoryMargin makes a tie of the few bytes by which weighing the heap is off.
const memoryMargin = 1.01

var (
	timeCost = cost{"less time", "more time", " ns",
		func(r result) float64 { return r.Time.Median },
		func(a, b result) bool { return measure.Compare(a.Time, b.Time).Slower() }}
	memoryCost = cost{"less memory", "more memory", " bytes an entry",
		func(r result) float64 { return r.BytesPerEntry },
		func(a, b result) bool { return a.BytesPerEntry > memoryMargin*b.BytesPerEntry }}
	missCost = cost{"fewer misses", "more misses", "% of lookups",
		func(r result) float64 { return 100 * r.missShare() },
		func(a, b result) bool { return a.missShare() > b.missShare() }}
	refusalCost = cost{"fewer refusals", "more refusals", "% of inserts",
		func(r result) float64 { return 100 * r.refusedShare() },
		func(a, b result) bool { return a.refusedShare() > b.refusedShare() }}

	allCosts = []cost{missCost, refusalCost, memoryCost, timeCost}
)

// change gives the two figures, with as many decimals as tell them apart, and from zero.
func (c cost) change(from, to result) string {
	const mostDecimals = 6
	a, b, decimals := c.of(from), c.of(to), 1
	shown := func(v float64) string { return text.Fixed(v, decimals) }
	blurred := func(x, y float64) bool { return x != y && shown(x) == shown(y) }
	for decimals < mostDecimals && (blurred(a, b) || blurred(a, 0) || blurred(b, 0)) {
		decimals++
	}
	return fmt.Sprintf("(%s to %s%s)", shown(a), shown(b), c.unit)
}

// A family is the rows of one strategy in a race.
type family struct {
	rows []result
	// pick stands for the strategy. If dominant is set it wins or ties on every cost.
	// Otherwise it is the knee.
	pick     result
	dominant bool
	// equals has the pick and the rows that tie with it on every cost.
	equals []result
}

// families groups a race's rows, which come fastest first. Under a pinned load the
// tables hold different entries, so none dominates.
func families(rows []result, pinned bool) (list []family) {
	for _, row := range rows {
		i := slices.IndexFunc(list, func(f family) bool { return f.rows[0].Strategy == row.Strategy })
		if i < 0 {
			i, list = len(list), append(list, family{})
		}
		list[i].rows = append(list[i].rows, row)
	}
	for i := range list {
		f := &list[i]
		f.equals = slices.DeleteFunc(slices.Clone(f.rows), func(r result) bool { return pinned || slices.ContainsFunc(f.rows, r.losesTo) })
		if f.dominant = len(f.equals) > 0; !f.dominant {
			k := knee(f.rows)
			f.equals = slices.DeleteFunc(slices.Clone(f.rows), func(r result) bool { return r.losesTo(k) || k.losesTo(r) })
		}
		slices.SortFunc(f.equals, breakTie)
		f.pick = f.equals[0]
	}
	return list
}

// breakTie orders rows by their settings, since their times differ only by noise. A tie
// is no reason to leave a default.
func breakTie(a, b result) int {
	x, y := a.settings(), b.settings()
	return cmp.Or(len(advice(x))-len(advice(y)), slices.CompareFunc(x, y, func(s, t setting) int {
		return cmp.Or(cmp.Compare(s.number, t.number), cmp.Compare(s.value, t.value))
	}))
}

// losesTo reports whether the other row is better on some cost.
func (r result) losesTo(other result) bool {
	return slices.ContainsFunc(allCosts, func(c cost) bool { return c.worse(r, other) })
}

// knee passes over a row that another improves on at no cost, however the noise has
// placed their medians.
func knee(rows []result) result {
	front := slices.DeleteFunc(slices.Clone(rows), func(r result) bool {
		return slices.ContainsFunc(rows, func(other result) bool { return r.losesTo(other) && !other.losesTo(r) })
	})
	if len(front) == 0 { // Ties are not transitive.
		front = rows
	}
	return slices.MinFunc(front, func(a, b result) int { return cmp.Compare(a.costProduct(), b.costProduct()) })
}

// costProduct is least at the knee: from there, every step multiplies some costs by
// more than it divides the rest. Conflicts count from a floor, or the last of them
// would be worth any time and memory.
func (r result) costProduct() float64 {
	const floor = 0.01
	return r.Time.Median * max(1, r.BytesPerEntry) * (floor + r.conflictShare())
}

func (f family) hasKnee() bool { return !f.dominant && len(f.rows) > 1 }
func (f family) allTie() bool  { return f.dominant && len(f.equals) == len(f.rows) }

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

// explain says what to set, or else where the knee is and what each step on a line
// through it buys and costs. It has no lines for a family of one.
func (f family) explain(pinned bool) []string {
	swept, _ := f.split(f.pick)
	if len(swept) == 0 {
		return nil
	}
	if f.dominant {
		return []string{"For " + f.pick.Strategy + ", " + f.advise(swept) + f.caveats(swept)}
	}

	var place, steps []string
	for i, s := range f.pick.settings() {
		line := f.line(i)
		if len(line) < 2 {
			continue
		}
		switch at := s.String(); {
		case s.ordered && line[0].settings()[i] == s:
			place = append(place, at+" (the least tried)")
		case s.ordered && line[len(line)-1].settings()[i] == s:
			place = append(place, at+" (the most tried)")
		default:
			place = append(place, at)
		}
		held := ""
		if others := slices.DeleteFunc(slices.Clone(swept), func(other setting) bool { return other == s }); len(others) > 0 {
			held = ", at " + report.Listed(phrases(others)) + ","
		}
		for n, to := range line[1:] {
			steps = append(steps, report.ItemMark+fmt.Sprintf("Going from %s to %s%s %s.", line[n].settings()[i], to.settings()[i].value, held, step(line[n], to)))
		}
	}
	lead := f.pick.Strategy + " has no setting that wins or ties on time, memory and misses together. Its knee is at "
	if pinned {
		return slices.Insert(steps, 0, f.pick.Strategy+" has its knee at "+report.Listed(place)+".")
	}
	return slices.Insert(steps, 0, lead+report.Listed(place)+"."+f.caveats(swept))
}

// advise words a dominant pick. Only one that has beaten the defaults is a reason to
// leave them.
func (f family) advise(swept []setting) string {
	const allTie, wins = "all the values tried tie on time, memory and misses.", ": that wins or ties on time, memory and misses together."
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
		words += " Only one goroutine ran, so no lock was contended; to choose the partitions, sweep a workload with more --goroutines."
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

// step says what going from one row to another buys and costs.
func step(from, to result) string {
	var buys, costs []string
	for _, c := range allCosts {
		if c.unit == refusalCost.unit && cmp.Compare(c.of(from), c.of(to)) == cmp.Compare(from.missShare(), to.missShare()) {
			continue // The misses have said it.
		}
		// In noise the rounds can say one thing and the medians, which are shown, the other.
		if c.worse(from, to) && c.of(from) > c.of(to) {
			buys = append(buys, c.less+" "+c.change(from, to))
		} else if c.worse(to, from) && c.of(to) > c.of(from) {
			costs = append(costs, c.more+" "+c.change(from, to))
		}
	}
	if buys == nil && costs == nil {
		return "changes nothing measurable"
	}
	listed := func(items []string) string { return cmp.Or(strings.Join(items, " and "), "nothing measurable") }
	return "buys " + listed(buys) + ", and costs " + listed(costs)
}
