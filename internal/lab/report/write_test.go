package report

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchfmt"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/chart"
	"github.com/bufmap/bufmap/mapping"
)

// withText returns a report that has s wherever text can stand.
func withText(s string) *Report {
	r := bankReport()
	r.Machine.CPU, r.Notes, r.Warnings, r.Conclusions = s, []string{s}, []string{s}, []string{s}
	r.Trace, r.Policies, r.Hot = inspectReport().Trace, pools(s, 2, 1), Hot{Pool{Policy: s}, []Relation{{Name: s}, {Name: s}}}
	r.Trace.Name = s
	for i := range r.Rows {
		r.Rows[i].Workload, r.Rows[i].Strategy = s, s+r.Rows[i].Strategy
	}
	row := Evidence{Case: s, Name: s, Time: timing(8), Published: Published{1, Seconds}, Counts: []Count{{s, 1}}}
	plot := Chart{Title: s, X: Axis{Label: s}, Y: Axis{Label: s}, Guides: []Guide{{X: 1, Label: s}}, Series: []chart.Series{{Name: s, Points: []Point{{X: 1, Y: 1}}}}}
	r.Findings = []Finding{{ID: s, Claim: s, Source: s, Rule: s, Reason: s, Verdict: Reproduced, Rows: []Evidence{row, row}, Charts: []Chart{plot}}}
	r.Findings[0].Headline, r.Findings[0].Parts = s, []Part{{Claim: s, Verdict: Reproduced, Quantity: s}}
	r.Lists = []List{{s, s, []Item{{s, s}}}}
	return r
}

// withNumber returns a report that has v wherever a measurement can stand.
func withNumber(v float64) *Report {
	r := bankReport()
	time := measure.Timing{Estimate: measure.Estimate{Median: v, Low: v, High: v}, Samples: []float64{v, v, v}}
	r.Trace, r.Policies, r.Hot.Relations = &Trace{}, []Pool{{}}, []Relation{{}, {}}
	for i := range r.Rows[:4] {
		row := &r.Rows[i]
		row.Time, row.BytesPerEntry, row.Lookups, row.Stats = time, v, 0, &mapping.Stats{}
	}
	r.Findings = findingsReport().Findings
	f := &r.Findings[0]
	f.Rows[1].Time, f.Rows[1].Published.Value, f.Rows[1].Counts = time, v, []Count{{"odd", v}}
	f.Parts[0].Measured, f.Parts[0].Published = time.Estimate, v
	f.Charts[0].Add("odd", Point{X: v, Y: v, Low: v, High: v})
	f.Charts[0].Add("odd", Point{X: 4, Y: 1, Low: v, High: v})
	f.Charts[0].Guides = []Guide{{X: v, Label: "odd"}}
	return r
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const name = "a\x1b[2J\r\nb\tc\x07\x7f\u009b\u202e\xff\U000e0001"
	for _, format := range Formats {
		out := written(t, withText(name), format)
		require.True(t, utf8.ValidString(out), format)
		require.Equal(t, -1, strings.IndexFunc(out, func(c rune) bool { return c != '\n' && !unicode.IsGraphic(c) }), format)
	}
	require.Contains(t, written(t, withText(name), "table"), `a\x1b[2J\r\nb\tc\a\x7f\u009b\u202e\xff`)

	var decoded struct{ Trace struct{ Name string } }
	require.NoError(t, json.Unmarshal([]byte(written(t, withText(name), "json")), &decoded))
	require.Equal(t, strings.ToValidUTF8(name, "\ufffd"), decoded.Trace.Name)
}

func TestOddNumbersBreakNothing(t *testing.T) {
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, -1, 1e18} {
		r := withNumber(v)
		require.True(t, json.Valid([]byte(written(t, r, "json"))), v)
		outputs := []string{pageOf(t, r)}
		for _, format := range Formats {
			outputs = append(outputs, written(t, r, format))
		}
		for _, out := range outputs {
			require.NotContains(t, out, "NaN")
			require.NotContains(t, out, "Inf")
		}
	}
}

func TestEveryFormatHasTheWarningsAndThePageSize(t *testing.T) {
	outputs := []string{written(t, replayReport(), "benchstat")}
	for _, r := range []*Report{inspectReport(), replayReport()} {
		outputs = append(outputs, pageOf(t, r), written(t, r, "table"), written(t, r, "json"), written(t, r, "csv"))
	}
	for _, out := range outputs {
		require.Contains(t, out, "WAL holds no reads")
		require.Regexp(t, "8,?192", out)
	}
}

func TestEveryFormatHasEachPartsVerdictAndFigure(t *testing.T) {
	r := findingsReport()
	r.Findings[0].Parts[1].Verdict = NeedsMoreCores
	outputs := []string{pageOf(t, r)}
	for _, format := range Formats {
		outputs = append(outputs, written(t, r, format))
	}
	for _, out := range outputs {
		for _, want := range []string{"The add is faster.", "2.00 (1.75-2.25); published 4", "It is never retried.", "needs more cores", "retries: 0"} {
			require.Contains(t, out, want)
		}
	}
}

// The rounds' ratios are 0.5, 0.8 and 4, whose median would call the slower faster.
func TestARatioIsThatOfTheTimesBesideIt(t *testing.T) {
	fast, slow := measure.NewTiming(10, 50, 5), measure.NewTiming(5, 40, 20)
	for _, r := range []*Report{
		{Rows: []Row{{Strategy: "a", Time: fast}, {Strategy: "b", Time: slow}}},
		{Findings: []Finding{{Rows: []Evidence{{Name: "a", Time: fast}, {Name: "b", Time: slow}}}}},
	} {
		require.Regexp(t, `20\.0 .* 2\.00x`, written(t, r, "table"))
		require.Contains(t, written(t, r, "json"), `"relative_time": 2`)
	}
}

func TestFormulasStayText(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-": "'-", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1",
		"\t=1": `\t=1`, "\r=1": `\r=1`, `a,"b"=1`: `a,"b"=1`,
	} {
		r := replayReport()
		r.Trace.Name, r.Rows[0].Conflicts = name, new(int64(-3))
		lines, err := csv.NewReader(strings.NewReader(written(t, r, "csv"))).ReadAll()
		require.NoError(t, err)
		require.Contains(t, lines[1], want)
		require.Contains(t, lines[1], "-3", "a negative number is not a formula")
	}
}

func TestCSVHeaderDependsOnTheCommandAlone(t *testing.T) {
	for command, sample := range samples {
		header, _, _ := strings.Cut(written(t, sample(), "csv"), "\n")
		require.Equal(t, header+"\n", written(t, &Report{Command: command}, "csv"))
	}
}

func TestBenchstatReadsEveryRound(t *testing.T) {
	r := bankReport()
	r.Rows[0].Workload = "read/write 90-10"
	in := benchfmt.NewReader(strings.NewReader(written(t, r, "benchstat")), "")
	var results []*benchfmt.Result
	for in.Scan() {
		require.IsType(t, &benchfmt.Result{}, in.Result())
		results = append(results, in.Result().(*benchfmt.Result).Clone())
	}
	require.Len(t, results, 3*len(r.Rows))
	require.Equal(t, "Sweep/strategy=banked/hash=default/entries=4096/bank_size=8/scan=vector/key=page/"+
		"workload=read_write_90-10/goroutines=1-2", results[0].Name.String())
	require.Equal(t, r.Rows[0].Time.Samples[1], results[1].Values[0].OrigValue)
	require.Len(t, results[0].Config, 3, "with the seed among them, benchstat would not compare two runs")
}

func TestWriteRefuses(t *testing.T) {
	var out strings.Builder
	require.ErrorContains(t, inspectReport().Write(&out, "benchstat", 80), "needs timings")
	require.ErrorContains(t, inspectReport().Write(&out, "xml", 80), `"xml": use one of table, json, csv, benchstat`)
	require.Empty(t, out.String())
}

func TestWriteErrorsAreReturned(t *testing.T) {
	full := errors.New("disk full")
	reader, writer := io.Pipe()
	require.NoError(t, reader.CloseWithError(full))
	for _, format := range Formats {
		require.ErrorIs(t, replayReport().Write(writer, format, 80), full, format)
	}
	require.ErrorIs(t, replayReport().WriteHTML(writer), full)
}

func TestEveryColumnIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/output.md")
	require.NoError(t, err)
	for command := range samples {
		blank, _ := (&Report{Command: command}).sheet()
		for _, f := range blank {
			require.Contains(t, string(manual), "`"+f.key+"`")
		}
	}
}
