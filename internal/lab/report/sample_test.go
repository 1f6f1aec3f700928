package report

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// The reports here are made up. Their samples are exact in binary, so that the
// golden files are the same on every architecture.

var testMachine = measure.Machine{CPU: "Test CPU", Cores: 2, OS: "linux", Arch: "amd64", Go: "go1.26"}

func timing(ns float64) measure.Timing {
	t := measure.NewTiming(ns-ns/32, ns, ns+ns/16)
	t.Ops = 1000
	return t
}

func stats(size, members, chain int64) *mapping.Stats {
	return &mapping.Stats{Size: size, Members: members, TotalChain: chain, MaxChain: 7, TotalCollisions: chain / 2, MaxCollisions: 3}
}

// ranked makes a race of the rows, each with the parameters that load sets.
func ranked(number int, load func(*Row), rows ...Row) []Row {
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.Time.Median, b.Time.Median) })
	var times []measure.Timing
	for _, row := range rows {
		times = append(times, row.Time)
	}
	for i, rank := range measure.Ranks(times) {
		rows[i].Race, rows[i].Rank = number, rank
		load(&rows[i])
	}
	return rows
}

func generated(entries int) func(*Row) {
	return func(r *Row) {
		r.Key, r.Workload, r.Goroutines, r.Lookups = "page", "uniform", 1, 65536
		r.Hash, r.Entries = cmp.Or(r.Hash, "default"), cmp.Or(r.Entries, entries)
	}
}

func pools(policy string, misses ...int64) (list []Pool) {
	for i, n := range misses {
		list = append(list, Pool{policy, 64 << (4 * i), n})
	}
	return list
}

func inspectReport() *Report {
	lru := pools("lru", 150_000, 50_000, 16_000)
	return &Report{
		Command: "inspect", Machine: testMachine,
		Trace: &Trace{Name: "wal.txt", Format: "waldump", References: 200_000, Pages: 16_000, Relations: 12, PageSize: 8192},
		LRU:   lru, Policies: slices.Concat(lru, pools("optimal", 100_000, 25_000, 16_000)),
		Hot: Hot{lru[1], []Relation{{"1663/5/16396", 120_000, 10_000}, {"1663/5/16404", 50_000, 37_500}}},

		Warnings:    []string{"wal.txt: WAL holds no reads"},
		Conclusions: []string{"A pool of 1,024 frames misses a quarter of the references."},
	}
}

func replayReport() *Report {
	r := inspectReport()
	r.Command, r.Seed, r.Curve = "replay", 1, r.LRU
	r.LRU, r.Policies, r.Hot = nil, nil, Hot{}
	r.Conclusions = []string{"optimistic and robinhood tie for fastest, at 8 ns an operation."}
	r.Notes = []string{"linear is left out: it would take minutes."}
	r.Rows = ranked(0, func(r *Row) {
		r.Key, r.Policy, r.Frames, r.Lookups, r.Misses = "page", "lru", 1024, 200_000, r.Misses+50_000
	},
		Row{Strategy: "optimistic", Hash: "default", Time: timing(8), BytesPerEntry: 40, Stats: stats(2048, 1024, 128)},
		Row{Strategy: "robinhood", Hash: "default", Fill: 0.9, Time: timing(8.125), BytesPerEntry: 56, Stats: stats(2048, 1024, 512)},
		Row{Strategy: "relnode", Hash: "trivial", Fill: 0.9, Time: timing(10), BytesPerEntry: 56, Stats: stats(2048, 1024, 768)},
		Row{Strategy: "banked", Hash: "default", BankSize: 16, Scan: "vector", Time: timing(12), Misses: 1500,
			Conflicts: new(int64(1500)), BytesPerEntry: 26, Stats: stats(1024, 1024, 7680)},
		Row{Strategy: "partitioned", Hash: "default", Partitions: new(128), Time: timing(32), BytesPerEntry: 52.5, Stats: stats(1024, 1024, 512)},
		Row{Strategy: "swiss", Time: timing(16), BytesPerEntry: 30},
	)
	return r
}

func sweepReport(rows ...[]Row) *Report {
	return &Report{Command: "sweep", Machine: testMachine, Seed: 1, Rows: slices.Concat(rows...),
		Conclusions: []string{"The first row is the fastest."}}
}

func bankReport() *Report {
	rows := []Row{{Strategy: "chained", Time: timing(13), BytesPerEntry: 44, Stats: stats(4096, 4096, 2048)}}
	for i, size := range []int{8, 16, 32, 64} {
		conflicts := int64(4096 >> i)
		for scan, ns := range []float64{4 + float64(size)/8, 6 + float64(size)*3/8} {
			rows = append(rows, Row{
				Strategy: "banked", BankSize: size, Scan: []string{"vector", "scalar"}[scan], Time: timing(ns),
				Misses: conflicts, Conflicts: &conflicts, BytesPerEntry: 26, Stats: stats(4096, 3840, 1920*int64(size)),
			})
		}
	}
	return sweepReport(ranked(0, generated(4096), rows...))
}

// fillReport has a table that had just doubled: at 0.5 and 0.75 its load is the same.
func fillReport() *Report {
	return sweepReport(ranked(0, generated(3584),
		Row{Strategy: "robinhood", Fill: 0.5, Time: timing(6), BytesPerEntry: 64, Stats: stats(8192, 3584, 1400)},
		Row{Strategy: "robinhood", Fill: 0.75, Time: timing(6.125), BytesPerEntry: 64, Stats: stats(8192, 3584, 1400)},
		Row{Strategy: "robinhood", Fill: 0.9, Time: timing(14), BytesPerEntry: 32, Stats: stats(4096, 3584, 12_544)},
	))
}

func findingsReport() *Report {
	chart := Chart{Title: "Lookups", X: Axis{Label: "goroutines", Log: true}, Y: Axis{Label: "time (ns per lookup)", Log: false}, Guides: []Guide{{X: 2, Label: "cores"}}}
	for _, crowd := range []float64{1, 2, 8} {
		chart.Add("spinlock", At(crowd, timing(16*crowd)))
		chart.Add("atomic add", At(crowd, timing(8+crowd)))
	}
	return &Report{Command: "findings", Machine: testMachine, Seed: 1, Findings: []Finding{{
		ID: "locks", Claim: "An add beats a spinlock.", Source: "a thread", Rule: "The add must be faster.",
		Headline: "An add wins.", Verdict: Reproduced, Reason: "The add is twice as fast.", Charts: []Chart{chart},
		Parts: []Part{
			{"The add is faster.", Reproduced, "its speed over the spinlock's", measure.Estimate{Median: 2, Low: 1.75, High: 2.25}, 4},
			{"It is never retried.", Reproduced, "retries", measure.Estimate{}, 0},
		},
		Rows: []Evidence{
			{Case: "hot page", Name: "spinlock", Time: timing(32), Published: Published{100_000, TPS}, Counts: []Count{{"words_written", 3}}},
			{Case: "hot page", Name: "atomic add", Time: timing(16), Published: Published{400_000, TPS}, Counts: []Count{{"words_written", 1.5}}},
			{Case: "hot page", Name: "sync.RWMutex", Time: timing(20)},
			{Case: "recovery", Name: "chained", Time: timing(32), Published: Published{124.5, Seconds}},
			{Case: "recovery", Name: "robinhood", Time: timing(24), Published: Published{62.25, Seconds}},
			{Case: "no clock", Name: "banks", Counts: []Count{{"misses", 0}, {"hottest_lock_share", 0.125}}},
		},
	}, {
		ID: "empty", Claim: "Nothing was measured.", Source: "a thread", Rule: "None.",
		Verdict: Inconclusive, Reason: "The experiments did not finish.",
	}}}
}

func listReport() *Report {
	return &Report{Command: "list", Machine: testMachine, Lists: []List{
		{"strategies", "Strategies", []Item{{"banked", "set-associative"}, {"robinhood", "open addressing"}}},
		{"findings", "Findings", []Item{{"bank-size", "Scanning wins up to 16 slots and a chained table from 32, reading one page again and again."}}},
	}}
}

// samples has a report of each command.
var samples = map[string]func() *Report{
	"inspect": inspectReport, "replay": replayReport, "sweep": bankReport, "findings": findingsReport, "list": listReport,
}
