package contest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping/banked"
)

// A result is a row, with what a conclusion needs to know beside.
type result struct {
	report.Row
	traits matrix.Traits
	// defaults are those of an outside strategy's Params.
	defaults map[string]float64
	// grown is set if the table started empty.
	grown bool
	// pause is the nanoseconds of the longest operation. It is zero if that was not measured,
	// or if goroutines outnumbered the cores.
	pause float64
}

func (r result) missShare() float64    { return float64(r.Misses) / float64(max(1, r.Lookups)) }
func (r result) refusedShare() float64 { return float64(r.Refused) / float64(max(1, r.Inserts)) }

// conflictShare is what a table with room for any key would not lose: the share of
// conflict misses or, since a load need not look up a refused key, of refused inserts.
func (r result) conflictShare() float64 {
	if r.Conflicts == nil {
		return r.refusedShare()
	}
	return max(r.refusedShare(), float64(*r.Conflicts)/float64(max(1, r.Lookups)))
}

// differInEntries reports whether the rows' tables hold different numbers of entries, as
// under --pin-load. None of them is then an alternative to another.
func differInEntries(rows []result) bool {
	return slices.ContainsFunc(rows, func(r result) bool { return r.Entries != rows[0].Entries })
}

// sameTable reports whether two rows differ in their fill alone, and that led to the same
// buckets. Tables that grew took different ways there.
func (r result) sameTable(other result) bool {
	if r.Fill == 0 || r.grown || r.Stats == nil || other.Stats == nil || *r.Stats != *other.Stats {
		return false
	}
	other.Fill = r.Fill
	return slices.Equal(r.settings(), other.settings())
}

// A setting is one of the choices that make a table of a strategy.
type setting struct {
	name, value, byDefault string
	// number is the value of a setting whose values have an order.
	number  float64
	ordered bool
	// advice ends the sentence "set ...". It is empty for the default.
	advice string
}

func (s setting) String() string { return s.name + " " + s.value }

// settings returns those that the strategy takes. They are the same, and in the same
// order, for all of its rows.
func (r result) settings() (list []setting) {
	word := func(name, field, value, byDefault string) {
		s := setting{name: name, value: value, byDefault: byDefault}
		if value != byDefault {
			s.advice = field + " to " + value
		}
		list = append(list, s)
	}
	number := func(name, field string, value, byDefault float64) {
		word(name, field, strconv.FormatFloat(value, 'f', -1, 64), strconv.FormatFloat(byDefault, 'f', -1, 64))
		list[len(list)-1].number, list[len(list)-1].ordered = value, true
	}
	if r.traits&matrix.TakesHash != 0 {
		word("hash", "Hash", cmp.Or(r.Hash, matrix.DefaultHash), matrix.DefaultHash)
	}
	if r.Fill > 0 {
		number("fill", "FillFactor", r.Fill, defaultFill)
	}
	if r.BankSize > 0 {
		number("bank size", "BankSize", float64(r.BankSize), defaultBankSize)
	}
	if r.Scan != "" {
		word("scan", "Scan", r.Scan, banked.Vector.String())
	}
	if r.Partitions != nil {
		byDefault := float64(defaultPartitions)
		if r.BankSize > 0 {
			byDefault = 0
		}
		number("partitions", "Partitions", float64(*r.Partitions), byDefault)
		if last := &list[len(list)-1]; last.number == 0 { // A lock for each bank is the most that there can be.
			last.number, last.ordered = math.Inf(1), false
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		number(name, name, r.Params[name], r.defaults[name])
	}
	if r.Headroom > 0 {
		number("headroom", "Capacity", r.Headroom, 1)
		if r.Headroom != 1 {
			list[len(list)-1].advice += " times the entries"
		}
	}
	return list
}

// String names the row's table by all of its settings.
func (r result) String() string { return r.describe(r.settings()) }

// describe names the row by its strategy and some of its settings.
func (r result) describe(by []setting) string {
	if len(by) == 0 {
		return r.Strategy
	}
	return fmt.Sprintf("%s (%s)", r.Strategy, strings.Join(phrases(by), ", "))
}

func phrases(settings []setting) (list []string) {
	for _, s := range settings {
		list = append(list, s.String())
	}
	return list
}
