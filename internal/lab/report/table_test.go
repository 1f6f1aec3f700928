package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/grid"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

func requireFits(t *testing.T, table string) {
	t.Helper()
	for line := range strings.SplitSeq(table, "\n") {
		require.LessOrEqual(t, text.Width(line), grid.ScreenWidth, line)
	}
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
	table := written(t, sweepReport(c), "table")
	requireFits(t, table)
	require.Len(t, c.grid().Columns, 1+len(parameters)+9)
	for _, column := range c.grid().Columns {
		for _, cell := range column.Cells {
			require.Contains(t, table, cell, "nothing is cut to fit")
		}
	}
}

func TestTableFitsLongText(t *testing.T) {
	for _, unit := range []string{"x", "表", "word ", "\x1b"} {
		for _, n := range []int{20, 45, 69, 300} {
			requireFits(t, written(t, withText(strings.Repeat(unit, n)), "table"))
		}
	}
}

func TestVerdictsFitANarrowTerminalInOnePanel(t *testing.T) {
	var r Report
	for _, v := range []Verdict{Reproduced, NotReproduced, Inconclusive, NeedsMoreCores} {
		r.Findings = append(r.Findings, Finding{ID: "simplehash-vs-dynahash", Verdict: v, Reason: strings.Repeat("a long figure ", 8)})
	}
	_, verdicts, _ := strings.Cut(written(t, &r, "table"), "\nVerdicts")
	require.Equal(t, len(r.Findings), strings.Count(verdicts, "simplehash-vs-dynahash"))
	require.Regexp(t, `\n  simplehash-vs-dynahash  needs more cores  a long figure`, verdicts)
	for line := range strings.SplitSeq("Verdicts"+verdicts, "\n") {
		require.LessOrEqual(t, text.Width(line), 80, line)
	}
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
}
