package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

var widths = []int{MinWidth, 60, 80, 81, 100, 120}

// fitted returns the report's table, which must keep within the width.
func fitted(t *testing.T, r *Report, width int) string {
	t.Helper()
	table := writtenWithin(t, r, "table", width)
	for line := range strings.SplitSeq(table, "\n") {
		require.LessOrEqual(t, text.Width(line), width, line)
	}
	return table
}

func TestWrappingLosesNoWord(t *testing.T) {
	words := func(table string) []string {
		return slices.DeleteFunc(strings.Fields(table), func(word string) bool { return strings.Trim(word, "-") == "" })
	}
	for command, sample := range samples {
		whole := words(fitted(t, withLatency(sample()), text.Unlimited))
		for _, width := range widths {
			require.Subset(t, words(fitted(t, withLatency(sample()), width)), whole, "%s in %d columns", command, width)
		}
	}
}

func TestWithNoWidthARowOrASentenceIsOneLine(t *testing.T) {
	r := withLatency(replayReport())
	r.Rows[3].Inserts, r.Rows[3].Refused = 1000, 25
	r.Warnings[0] = strings.Repeat("a long  warning ", 50) + "ends"
	table := fitted(t, r, text.Unlimited)
	require.Contains(t, table, "\nWarning: "+r.Warnings[0]+"\n")
	require.Regexp(t, `banked .* 12\.0 .* 67\.0 ns +262 µs +26\.0 +51,500 +1,500 \(0\.75%\) +25 \(2\.50%\) .* 7\.50 +7\n`, table)
}

func TestInEightyColumnsTheTimesOfARowStandTogether(t *testing.T) {
	table := fitted(t, withLatency(replayReport()), 80)
	require.Regexp(t, `partitioned .* 32\.0 .* 4\.00x +69\.0 ns +4\.19 ms`, table)
	require.Equal(t, 2, strings.Count(table, "partitioned"), "it takes two panels")
}

func TestTableFitsWhenEveryParameterVaries(t *testing.T) {
	var rows []Row
	for i := 1; i <= 3; i++ {
		name, big := fmt.Sprint("a-longish-name-", i), i<<28
		rows = append(rows, Row{
			Strategy: name, Hash: name, Scan: name, Key: name, Workload: name, Policy: name, Fill: 0.125 * float64(i),
			BankSize: big, Partitions: new(big), Entries: big, Goroutines: big, Frames: big, Time: timing(float64(big)),
			Lookups: 1 << 40, Misses: 1 << 39, Conflicts: new(int64(-1 << 38)), BytesPerEntry: 1e6, Stats: stats(4, 3, 1<<30),
		})
	}
	c := race(ranked(0, func(*Row) {}, rows...))
	require.Len(t, c.grid().Columns, 1+len(parameters)+9)
	for _, width := range widths {
		table := fitted(t, sweepReport(c), width)
		for _, column := range c.grid().Columns {
			for _, cell := range column.Cells {
				require.Contains(t, table, cell, "nothing is cut to fit")
			}
		}
	}
}

func TestTableFitsLongText(t *testing.T) {
	for _, unit := range []string{"x", "表", "word ", "\x1b"} {
		for n, width := range map[int]int{15: MinWidth, 20: 80, 45: 80, 100: 80} {
			fitted(t, withText(strings.Repeat(unit, n)), width)
		}
	}
}

func TestVerdictsFitANarrowTerminalInOnePanel(t *testing.T) {
	var r Report
	for _, v := range []Verdict{Reproduced, NotReproduced, Inconclusive, NeedsMoreCores} {
		r.Findings = append(r.Findings, Finding{ID: "simplehash-vs-dynahash", Verdict: v, Reason: strings.Repeat("a long figure ", 8)})
	}
	_, verdicts, _ := strings.Cut(fitted(t, &r, 80), "\nVerdicts")
	require.Equal(t, len(r.Findings), strings.Count(verdicts, "simplehash-vs-dynahash"))
	require.Regexp(t, `\n  simplehash-vs-dynahash  needs more cores  a long figure`, verdicts)
}

func TestTableWithNoTimingIsTheSameOnEveryMachine(t *testing.T) {
	elsewhere := inspectReport()
	elsewhere.Machine = measure.Machine{CPU: "Other", Cores: 64}
	require.Equal(t, written(t, inspectReport(), "table"), written(t, elsewhere, "table"))
}

func TestInterruptionIsSaid(t *testing.T) {
	r := replayReport()
	r.Interrupted = true
	require.Contains(t, written(t, r, "table"), interruptedNote)
	require.Contains(t, pageOf(t, r), interruptedNote)
	require.Contains(t, written(t, r, "json"), `"interrupted": true`)
}

func TestParameterVaries(t *testing.T) {
	fill := parameterNamed(parameters, "fill")
	require.False(t, fill.varies([]Row{{Strategy: "a"}, {Strategy: "b", Fill: 0.9}, {Strategy: "c", Fill: 0.9}}))
	require.True(t, fill.varies([]Row{{Strategy: "b", Fill: 0.5}, {Strategy: "c", Fill: 0.9}}))
	require.True(t, fill.varies([]Row{{Strategy: "b"}, {Strategy: "b", Fill: 0.9}}))
}

func TestFiguresForPeople(t *testing.T) {
	for f, want := range map[figure]string{
		0: "0", 0.01234: "0.0123", 1.5: "1.50", 12.34: "12.3", 123.4: "123", -123.4: "-123", -1234567.8: "-1,234,568",
	} {
		require.Equal(t, want, f.rounded())
	}
	for ns, want := range map[figure]string{85: "85.0 ns", 1000: "1.00 µs", 12_345_678: "12.3 ms", 2e12: "2,000 s"} {
		require.Equal(t, want, ns.duration())
	}
}
