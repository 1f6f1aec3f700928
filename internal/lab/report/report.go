// Package report holds a command's results and writes them out: as a table,
// JSON, CSV, benchstat's input or a page of HTML.
//
// This package says what is shown. Package grid sets the tables, package chart
// draws the charts, and package text words both.
package report

import (
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// A Report is everything that one command found. Parts that do not apply are
// empty.
type Report struct {
	// Command is replay, inspect, sweep, findings or list.
	Command string
	Machine measure.Machine
	// Seed is zero if nothing was random.
	Seed uint64
	// Conclusions answer the user's question, one for each race. One may have several lines.
	Conclusions []string
	// Notes say what was left out, and how to read the figures.
	Notes []string
	// Warnings say why the input may not mean what it seems to. Every format has them.
	Warnings []string
	// Interrupted is set if the results are only those measured before Ctrl-C.
	Interrupted bool

	Trace *Trace
	// Policies is inspect's result: policy after policy, each at the same sizes.
	// LRU is there for programs, whatever policies were asked for. It lacks the
	// default sizes past the trace's pages, which only scan rings call for.
	Policies, LRU []Pool
	// Curve has LRU at many more sizes, which only the page draws.
	Curve    []Pool
	Hot      Hot
	Rows     []Row
	Findings []Finding
	Lists    []List
}

// A Trace describes the input.
type Trace struct {
	Name, Format                 string
	References, Pages, Relations int64
	// PageSize is in bytes. It is assumed if neither the trace nor the user gave it.
	PageSize        int64
	PageSizeAssumed bool
	// HidesHits is set if the references are only what another pool missed.
	HidesHits bool
	// Warmup is the references at the start that were played and not counted.
	Warmup int64
}

// A Row is one table under one load. A parameter that does not apply is zero.
type Row struct {
	// Race numbers the set of rows that were timed in the same rounds, and so
	// may be compared. They stand together, fastest first.
	Race int

	Strategy, Hash string
	Fill           float64
	BankSize       int
	Scan           string
	// Partitions is nil for a table with no such locks. Zero is one lock for each bank.
	Partitions *int
	// Headroom is a fixed table's capacity over its entries, if one was asked for.
	Headroom float64
	// Params has the settings of an outside strategy. Zero is a value here.
	Params map[string]float64

	// Key is page, relation or uint64.
	Key string
	// Workload and Entries describe a generated load. Under --pin-load, Entries differs
	// within a race.
	Workload string
	Entries  int
	// Mix, such as "80/15/5", and Skew are set if they replaced the workload's own.
	Mix  string
	Skew *float64
	// Goroutines is zero for a trace that was not asked to be shared among any.
	Goroutines int
	// Policy and Frames describe the pool that a trace ran through.
	Policy string
	Frames int

	// Time is for each operation: a lookup, an insert or a delete.
	Time measure.Timing
	// Rank is 1 for the fastest of the race. Rows that tie have the same rank.
	Rank int
	// P99 and Max are for single operations: the 99th percentile and the longest. They
	// have no samples unless latency was measured.
	P99, Max measure.Timing

	// Lookups is the number of lookups in one pass, and Misses of them missed.
	Lookups, Misses int64
	// Conflicts, for a table in banks, is how many more missed than would have
	// with no banks. On a trace it can be negative.
	Conflicts *int64
	// Inserts is the number of inserts in filling the table and in one pass, and Refused
	// of them got Full. A trace's pool evicts to make room, so one goroutine has none refused.
	Inserts, Refused int64

	BytesPerEntry float64
	// Stats is nil for a table that gives none.
	Stats *mapping.Stats
}

// A List is one of the list command's sections.
type List struct {
	// Key is its JSON name, such as "strategies".
	Key, Title string
	Items      []Item
}

// An Item is a name that a flag or argument takes.
type Item struct{ Name, About string }
