package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A figure is a number that may not apply, in which case it is NaN. Arithmetic
// carries that along, and every writer leaves out a figure that is not known.
type figure float64

var unknown = figure(math.NaN())

func (f figure) known() bool { return text.Finite(float64(f)) }

// unlessZero is for the model's fields, where zero means "does not apply".
func unlessZero[N int | float64](n N) figure {
	if n == 0 {
		return unknown
	}
	return figure(n)
}

func share(part, whole int64) figure { return figure(part) / figure(whole) }

// estimates returns a timing's median and the ends of its interval.
func estimates(t measure.Timing) (median, low, high figure) {
	if len(t.Samples) == 0 {
		return unknown, unknown, unknown
	}
	return figure(t.Median), figure(t.Low), figure(t.High)
}

// quotient is one time over another, as a reader who divides the two finds it.
// The median of the rounds' ratios, which decides ties, can differ from it.
func quotient(t, base measure.Timing) figure {
	above, _, _ := estimates(t)
	below, _, _ := estimates(base)
	return above / below
}

// exact is for programs: every digit, and no exponent.
func (f figure) exact() string {
	if !f.known() {
		return ""
	}
	return strconv.FormatFloat(float64(f), 'f', -1, 64)
}

func (f figure) decimals() int { return text.Decimals(float64(f)) }

// sharedDecimals returns the decimals for a column, so that its points line up:
// two significant digits for every fraction, and three for the largest.
func sharedDecimals(column []figure) int {
	fewest, most := math.MaxInt, 0
	for _, f := range column {
		if f.known() && float64(f) != math.Trunc(float64(f)) {
			fewest, most = min(fewest, f.decimals()), max(most, f.decimals())
		}
	}
	return max(min(fewest, most), most-1)
}

func (f figure) fixed(decimals int) string { return text.Fixed(float64(f), decimals) }
func (f figure) short() string             { return text.Short(float64(f)) }
func (f figure) rounded() string           { return f.fixed(f.decimals()) }
func (f figure) count() string             { return f.fixed(0) }
func (f figure) times() string             { return suffixed(f.fixed(2), "x") }
func (f figure) percent() string           { return suffixed((100 * f).fixed(2), "%") }

// duration writes nanoseconds in the unit that suits them.
func (f figure) duration() string {
	units := []string{" ns", " µs", " ms", " s"}
	for len(units) > 1 && f >= 1000 {
		f, units = f/1000, units[1:]
	}
	return suffixed(f.rounded(), units[0])
}

func suffixed(number, unit string) string {
	if number == "" {
		return ""
	}
	return number + unit
}

// runs cuts items wherever the key changes.
func runs[T any, K comparable](items []T, key func(T) K) [][]T {
	var cut [][]T
	for len(items) > 0 {
		first := key(items[0])
		end := slices.IndexFunc(items[1:], func(item T) bool { return key(item) != first }) + 1
		if end == 0 {
			end = len(items)
		}
		cut, items = append(cut, items[:end]), items[end:]
	}
	return cut
}

// Whole writes a number for a sentence as the tables write it.
func Whole[N int | int64](n N) string { return figure(n).count() }
