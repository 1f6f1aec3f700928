package contest

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
)

func row(strategy string, ns float64) result {
	s, _ := matrix.FindStrategy[uint64](strategy)
	return result{traits: s.Traits, Row: report.Row{
		Strategy: strategy, Key: "page", Frames: 1024, Lookups: 100_000, BytesPerEntry: 25, Time: measure.NewTiming(ns, ns, ns, ns, ns, ns),
	}}
}

func bankRow(size int, ns float64, conflicts int64) result {
	r := row("banked", ns)
	r.BankSize, r.Conflicts, r.Misses = size, &conflicts, max(0, conflicts)
	return r
}

func roomyRow(size int, headroom, ns float64, conflicts int64) result {
	r := bankRow(size, ns, conflicts)
	r.Headroom, r.BytesPerEntry = headroom, 25*headroom
	return r
}

func fillRow(fill, ns, bytes float64) result {
	r := row("robinhood", ns)
	r.Fill, r.BytesPerEntry = fill, bytes
	return r
}

func ownRow(ways, ns float64) result {
	r := row("mine", ns)
	r.traits, r.Params, r.defaults = matrix.Outside, map[string]float64{"ways": ways}, map[string]float64{"ways": 4}
	return r
}

func concluded(rows ...result) string {
	slices.SortStableFunc(rows, func(a, b result) int { return cmp.Compare(a.Time.Median, b.Time.Median) })
	text := conclude(families(rows), &report.Trace{PageSize: 8192})
	return strings.TrimPrefix(text, "For this trace with 1,024 frames (8 MB): ")
}

func TestTheChoiceOfAStrategy(t *testing.T) {
	const notRaced = " The default, optimistic, was not raced."
	for want, rows := range map[string][]result{
		"robinhood suits best, at 10.0 ns an operation. Select it with -tags bufmap_robinhood.": {
			row("robinhood", 10), row("optimistic", 20)},
		"optimistic is the best of those tried, at 10.1 ns an operation, in a tie with robinhood. It is the default.": {
			row("robinhood", 10), row("optimistic", 10.1)},
		"chained is the best of those tried, at 20.0 ns an operation." + notRaced + " banked is faster, but misses 1,200 more times, and a miss is a read from disk.": {
			bankRow(16, 10, 1200), row("chained", 20)},
		"banked suits best, at 10.0 ns an operation. Select it with -tags bufmap_banked. It was raced with bank size 64.": {
			bankRow(64, 10, -3), row("optimistic", 20)},
		"chained is the best of those tried, and the only one, at 20.0 ns an operation." + notRaced: {
			row("chained", 20)},
		"chained is the best of those tried, at 20.0 ns an operation." + notRaced + " builtin is faster, but is here only for comparison.": {
			row("builtin", 10), row("chained", 20)},
		"mine suits best, at 10.0 ns an operation.": {
			ownRow(4, 10), row("optimistic", 20)},
		"optimistic is the best of those tried, at 10.0 ns an operation. It is the default. " +
			"robinhood (fill 0.1) is faster, but takes 280.0 bytes an entry, against 31.0 for robinhood (fill 0.9).": {
			fillRow(0.1, 8, 280), row("optimistic", 10), fillRow(0.9, 20, 31)},
		"robinhood (fill 0.9) suits best, at 9.0 ns an operation. Select it with -tags bufmap_robinhood.": {
			fillRow(0.1, 8, 280), row("optimistic", 10), fillRow(0.9, 9, 31)},
	} {
		first, _, _ := strings.Cut(concluded(rows...), "\n")
		assert.Equal(t, want, first)
	}
}

func TestASettingThatLosesNothingIsAdvised(t *testing.T) {
	for want, rows := range map[string][]result{
		"For banked, set BankSize to 64":                      {bankRow(16, 10, 9), bankRow(64, 10.1, 5)},
		"For robinhood, set FillFactor to 0.5":                {fillRow(0.5, 8, 56), fillRow(0.9, 9, 56), row("optimistic", 5)},
		"For robinhood, keep fill 0.9":                        {fillRow(0.5, 8, 99), fillRow(0.9, 8.1, 56)},
		"For mine, set ways to 0":                             {ownRow(0, 8), ownRow(4, 9)},
		"For banked, set Capacity to 1.005 times the entries": {roomyRow(16, 1, 8, 9), roomyRow(16, 1.005, 8, 0)},
	} {
		_, second, _ := strings.Cut(concluded(rows...), "\n")
		assert.Equal(t, want+": that wins or ties on time, memory and misses together.", second)
	}
}

func TestATradeOffIsToldStepByStep(t *testing.T) {
	assert.Equal(t, `banked has no setting that wins or ties on time, memory and misses together. The best balance is at bank size 64.
- Going from bank size 16 to 64 buys fewer misses (9.6 to 4.8% of lookups), and costs nothing measurable.
- Going from bank size 64 to 1024 buys fewer misses (4.8 to 1.2% of lookups), and costs more time (20.0 to 70.0 ns).
- Going from bank size 1024 to 16384 buys fewer misses (1.2 to 0.0% of lookups), and costs more time (70.0 to 500.0 ns).`,
		concluded(bankRow(16, 20, 9600), bankRow(64, 20, 4800), bankRow(1024, 70, 1200), bankRow(16384, 500, 0)))

	assert.Equal(t, `banked has no setting that wins or ties on time, memory and misses together. `+
		`The best balance is at bank size 16 (the least tried) and headroom 2 (the most tried).
- Going from bank size 16 to 64, at headroom 2, buys fewer misses (0.02 to 0.00% of lookups), and costs more time (20.0 to 30.0 ns).
- Going from headroom 1 to 2, at bank size 16, buys fewer misses (9.60 to 0.02% of lookups), and costs more memory (25.0 to 50.0 bytes an entry).`,
		concluded(roomyRow(16, 1, 20, 9600), roomyRow(16, 2, 20, 20), roomyRow(64, 1, 30, 4800), roomyRow(64, 2, 30, 0)))
}

func TestRefusedInsertsCountWhereNoLookupShowsThem(t *testing.T) {
	for _, lookups := range []int64{0, 1000} {
		small, large, chained := bankRow(8, 10, 0), bankRow(64, 12, 0), row("chained", 20)
		small.Lookups, small.Inserts, small.Refused = lookups, 100, 20
		large.Lookups, large.Inserts, large.Refused = lookups, 100, 5
		assert.Contains(t, concluded(small, large), "buys fewer refusals (20.0 to 5.0% of inserts), and costs more time")
		assert.Regexp(t, `^chained is the best.* banked is faster, but refuses 20% of the inserts`, concluded(small, chained))
	}
}

func TestAdviceSaysWhatTheRaceCouldNotShow(t *testing.T) {
	const (
		wins   = ": that wins or ties on time, memory and misses together."
		allTie = "all the values tried tie on time, memory and misses."
		absent = " The default, fill 0.9, was not raced."
	)
	for want, rows := range map[string][]result{
		"For robinhood, the best of those tried is fill 0.2" + wins + absent: {fillRow(0.1, 8, 366), fillRow(0.2, 8, 183)},
		"The best balance is at fill 0.2 (the most tried)." + absent:         {fillRow(0.1, 8, 366), fillRow(0.2, 9, 183)},
		"For robinhood, " + allTie + absent:                                  {fillRow(0.7, 8.1, 46), fillRow(0.8, 8, 46)},
		"robinhood is the best of those tried, at 8.1 ns":                    {fillRow(0.7, 8.1, 46), fillRow(0.8, 8, 46)},
		"For robinhood, keep fill 0.9: " + allTie:                            {fillRow(0.7, 8, 46), fillRow(0.9, 8.1, 46)},
		"set FillFactor to 0.5, in a tie with robinhood (fill 0.6)" + wins:   {fillRow(0.5, 8.1, 46), fillRow(0.6, 8, 46), fillRow(0.9, 9, 46)},
		"The best balance is at fill 0.9 (the most tried).":                  {fillRow(0.1, 7, 366), fillRow(0.8, 8, 46), fillRow(0.9, 8.1, 46)},
	} {
		assert.Contains(t, concluded(rows...), want)
	}
	for goroutines := range 3 { // A trace has none.
		one, many := row("partitioned", 8), row("partitioned", 9)
		one.Partitions, one.Goroutines, many.Partitions, many.Goroutines = new(1), goroutines, new(128), goroutines
		assert.Equal(t, goroutines < 2, strings.Contains(concluded(one, many), "Only one goroutine ran"))
	}
}

func TestOnlyTablesWithTheSameEntriesGetAdvice(t *testing.T) {
	holding := func(entries int, r result) result {
		r.Workload, r.Entries = "hit", entries
		return r
	}
	assert.Equal(t, `For workload hit: the tables hold different numbers of entries, so this shows what a fuller table costs, and not which to choose.
For robinhood, each fill has the same buckets, and as many entries as it allows.
- Going from fill 0.5 to 0.9 buys nothing measurable, and costs more time (8.0 to 9.0 ns).
For mine, set ways to 2: that wins or ties on time, memory and misses together.`,
		concluded(holding(512, fillRow(0.5, 8, 56)), holding(921, fillRow(0.9, 9, 56)), holding(1024, ownRow(2, 20)), holding(1024, ownRow(4, 30))))
}

func TestNoiseDoesNotChooseAmongFillsThatGiveOneTable(t *testing.T) {
	of := func(buckets int64, r result) result {
		r.Stats = &mapping.Stats{Size: buckets}
		return r
	}
	low, high := of(2048, fillRow(0.75, 8, 56)), of(2048, fillRow(0.9, 12, 56))
	assert.Equal(t, "robinhood gives the same table, of 2,048 buckets, at fills 0.75 and 0.9.", concluded(low, high))
	assert.Contains(t, concluded(low, high, of(4096, fillRow(0.5, 12, 112))), "For robinhood, keep fill 0.9: ")

	low.grown, high.grown = true, true
	assert.Contains(t, concluded(low, high), "set FillFactor to 0.75")
}

func pausing(microseconds float64, r result) result {
	r.pause, r.grown = 1e3*microseconds, r.traits&matrix.Fixed == 0
	return r
}

func TestTheChoiceWeighsTheLongestPause(t *testing.T) {
	for want, rows := range map[string][]result{
		"chained suits best, at 25.0 ns an operation. Select it with -tags bufmap_chained. Its longest operation took 80 µs. " +
			"optimistic is faster, but pauses for up to 10 ms.": {
			pausing(10_000, row("optimistic", 10)), pausing(80, row("chained", 25))},
		"optimistic is the best of those tried, at 10.0 ns an operation. It is the default. Its longest operation took 10 ms, against 80 µs for chained.": {
			pausing(10_000, row("optimistic", 10)), pausing(80, row("chained", 40))},
		"optimistic is the best of those tried, at 10.0 ns an operation. It is the default. Its longest operation took 10 ms, against 100 µs for builtin.": {
			pausing(10_000, row("optimistic", 10)), pausing(20, row("linear", 40)), pausing(100, row("builtin", 50))},
		"optimistic is the best of those tried, at 10.0 ns an operation. It is the default. Its longest operation took 150 µs.": {
			pausing(150, row("optimistic", 10)), pausing(1, row("chained", 11))},
	} {
		assert.Equal(t, want, concluded(rows...))
	}
	assert.Equal(t, `mine has no setting that wins or ties on time, pauses, memory and misses together. The best balance is at ways 4 (the most tried).
- Going from ways 2 to 4 buys shorter pauses (900.0 to 30.0 µs), and costs more time (10.0 to 20.0 ns).`,
		concluded(pausing(900, ownRow(2, 10)), pausing(30, ownRow(4, 20))))
}

func TestABusyRunNamesOnlyATableThatLeadsBeyondDoubt(t *testing.T) {
	busy := func(rows ...result) string {
		for i := range rows {
			rows[i].Time.Busy = true
		}
		return concluded(rows...)
	}
	const none = "the machine was busy, and no table leads beyond doubt."
	assert.Equal(t, none, busy(row("robinhood", 10), row("optimistic", 19)))
	assert.Equal(t, none, busy(row("optimistic", 10), row("chained", 15), row("linear", 500)))
	assert.Equal(t, "robinhood suits best, at 10.0 ns an operation. Select it with -tags bufmap_robinhood.",
		busy(row("robinhood", 10), row("builtin", 12), row("optimistic", 21)))
	assert.Equal(t, none+`
banked gets no advice on its settings, since the machine was busy.
- Going from bank size 16 to 64 buys fewer misses (9.6 to 4.8% of lookups), and costs nothing that a busy machine can show.`,
		busy(bankRow(16, 20, 9600), bankRow(64, 30, 4800)))
	assert.Contains(t, busy(ownRow(2, 10), ownRow(4, 30)), "set ways to 2")
}

func TestALockForEachBankIsTheDefaultAndTheMost(t *testing.T) {
	locks := func(n int, ns, bytes float64) result {
		r := bankRow(16, ns, 0)
		r.Partitions, r.Goroutines, r.BytesPerEntry = &n, 2, bytes
		return r
	}
	assert.Contains(t, concluded(locks(0, 10, 25), locks(16, 10, 25), locks(1, 30, 25)), "keep partitions 0")
	assert.Regexp(t, `(?s)from partitions 1 to 16 .*from partitions 16 to 0 `, concluded(locks(0, 10, 27), locks(16, 20, 26), locks(1, 30, 25)))
}

func TestNoAdvisedSettingLosesOnAnyCost(t *testing.T) {
	random, advised := rand.New(rand.NewPCG(1, 1)), 0
	for range 2000 {
		var rows []result
		for size := range 2 + random.IntN(3) {
			r := bankRow(defaultBankSize+size, float64(10+random.IntN(3)), random.Int64N(3))
			r.BytesPerEntry += float64(random.IntN(2))
			rows = append(rows, r)
		}
		_, size, ok := strings.Cut(concluded(slices.Clone(rows)...), "set BankSize to 1")
		best := func(r result) bool {
			return !slices.ContainsFunc(rows, func(o result) bool {
				return o.Time.Median < r.Time.Median || o.BytesPerEntry < r.BytesPerEntry || o.Misses < r.Misses
			})
		}
		require.Equal(t, slices.ContainsFunc(rows, best) && !best(rows[0]), ok)
		if ok {
			require.True(t, best(rows[size[0]-'6']))
			advised++
		}
	}
	assert.Greater(t, advised, 100)
}
