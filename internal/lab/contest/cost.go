package contest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A cost is one of the things that a setting trades for the others.
type cost struct {
	less, more, unit string
	of               func(result) float64
	// worse reports whether a costs more than b, beyond a tie.
	worse func(a, b result) bool
	// follows is a cost that usually moves with this one. A step that changes both
	// the same way tells only of that one.
	follows *cost
}

const (
	// memoryMargin makes a tie of the few bytes by which weighing the heap is off.
	memoryMargin = 1.01
	// An interrupt can hold up any operation for leastPause nanoseconds, and the longest
	// of many varies from run to run. So only pauses pauseMargin times apart differ.
	leastPause, pauseMargin = 50e3, 4
	// pausePrice is how many times slower a table may be, and still be chosen for shorter pauses.
	pausePrice = 3
)

var (
	timeCost = cost{
		less: "less time", more: "more time", unit: " ns",
		of:    func(r result) float64 { return r.Time.Median },
		worse: func(a, b result) bool { return measure.BeyondDoubt(b.Time, a.Time) },
	}
	pauseCost = cost{
		less: "shorter pauses", more: "longer pauses", unit: " µs",
		of:    func(r result) float64 { return r.pause / 1e3 },
		worse: func(a, b result) bool { return a.pause > pauseMargin*max(leastPause, b.pause) },
	}
	memoryCost = cost{
		less: "less memory", more: "more memory", unit: " bytes an entry",
		of:    func(r result) float64 { return r.BytesPerEntry },
		worse: func(a, b result) bool { return a.BytesPerEntry > memoryMargin*b.BytesPerEntry },
	}
	missCost = cost{
		less: "fewer misses", more: "more misses", unit: "% of lookups",
		of:    func(r result) float64 { return 100 * r.missShare() },
		worse: func(a, b result) bool { return a.missShare() > b.missShare() },
	}
	refusalCost = cost{
		less: "fewer refusals", more: "more refusals", unit: "% of inserts",
		of:      func(r result) float64 { return 100 * r.refusedShare() },
		worse:   func(a, b result) bool { return a.refusedShare() > b.refusedShare() },
		follows: &missCost,
	}

	allCosts = []cost{missCost, refusalCost, memoryCost, timeCost, pauseCost}
)

// losesTo reports whether the other row is better on some cost.
func (r result) losesTo(other result) bool {
	return slices.ContainsFunc(allCosts, func(c cost) bool { return c.worse(r, other) })
}

// costNames lists the costs that the row's race weighed.
func (r result) costNames() string {
	if r.pause > 0 {
		return "time, pauses, memory and misses"
	}
	return "time, memory and misses"
}

func (c cost) direction(from, to result) int { return cmp.Compare(c.of(to), c.of(from)) }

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

// step says what going from one row to another buys and costs.
func step(from, to result) string {
	var buys, costs []string
	for _, c := range allCosts {
		direction := c.direction(from, to)
		if c.follows != nil && c.follows.direction(from, to) == direction {
			continue
		}
		// In noise the rounds can say one thing and the medians, which are shown, the other.
		if c.worse(from, to) && direction < 0 {
			buys = append(buys, c.less+" "+c.change(from, to))
		} else if c.worse(to, from) && direction > 0 {
			costs = append(costs, c.more+" "+c.change(from, to))
		}
	}
	nothing := "nothing measurable"
	if from.Time.Busy { // Even a large difference in time may have been a tie.
		nothing = "nothing that a busy machine can show"
	}
	if buys == nil && costs == nil {
		return "changes " + nothing
	}
	listed := func(items []string) string { return cmp.Or(strings.Join(items, " and "), nothing) }
	return "buys " + listed(buys) + ", and costs " + listed(costs)
}
