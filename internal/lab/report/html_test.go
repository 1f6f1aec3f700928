package report

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/report/chart"
)

func pageOf(t *testing.T, r *Report) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteHTML(&out))
	return out.String()
}

// titles cuts each SVG out of a page, reads it as a file of its own, and returns
// its title.
func titles(t *testing.T, page string) []string {
	t.Helper()
	var found []string
	for _, rest := range strings.Split(page, "<svg ")[1:] {
		body, _, _ := strings.Cut(rest, "</svg>")
		var svg struct {
			XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
			Title   string   `xml:"title"`
			Paths   []struct {
				Style string `xml:"style,attr"`
			} `xml:"g>path"`
		}
		require.NoError(t, xml.Unmarshal([]byte("<svg "+body+"</svg>"), &svg))
		require.Equal(t, "fill:#FFFFFF", svg.Paths[0].Style, "a chart brings its own background")
		found = append(found, svg.Title)
	}
	return found
}

// scalingReport has a race for each of so many sizes, at one goroutine and two.
func scalingReport(sizes int, rows ...Row) *Report {
	r := sweepReport()
	for n := range 2 * sizes {
		r.Rows = append(r.Rows, ranked(n, func(row *Row) {
			generated(1000 * (1 + n/2))(row)
			row.Goroutines = 1 + n%2
		}, slices.Clone(rows)...)...)
	}
	return r
}

// withLatency gives the rows pauses from a few microseconds to a second.
func withLatency(r *Report) *Report {
	for i := range r.Rows {
		r.Rows[i].P99, r.Rows[i].Max = timing(float64(64+i)), timing(float64(int64(4096)<<(2*i)))
	}
	return r
}

func TestARaceGetsTheOneOrTwoChartsThatAnswerIt(t *testing.T) {
	pinLoad := fillReport()
	for i := range pinLoad.Rows {
		pinLoad.Rows[i].Entries += i
	}
	fill := []string{"Time against fill loads really reached: 0.44, 0.44, 0.88", "Memory against fill"}
	banksOnATrace := bankReport()
	banksOnATrace.Trace, banksOnATrace.Curve = replayReport().Trace, replayReport().Curve
	var banksAndRoom []Row
	for i := range 6 {
		banksAndRoom = append(banksAndRoom, Row{Strategy: "banked", BankSize: 16 << (i / 2), Headroom: float64(1 + i%2),
			Time: timing(float64(8 + i)), Conflicts: new(int64(600 - 100*i)), Inserts: 64, Refused: int64(6 - i), BytesPerEntry: float64(20 + i)})
	}
	var skews, mixes [][]Row
	for i, mix := range []string{"80/15/5", "50/0/50"} {
		pair := []Row{{Strategy: "a", Time: timing(8)}, {Strategy: "b", Time: timing(16)}}
		skews = append(skews, ranked(i, func(r *Row) { r.Skew = new(float64(i)) }, slices.Clone(pair)...))
		mixes = append(mixes, ranked(i, func(r *Row) { r.Mix = mix }, pair...))
	}
	for name, c := range map[string]struct {
		report *Report
		want   []string
	}{
		"list":              {listReport(), nil},
		"inspect":           {inspectReport(), []string{"Miss ratio against pool size"}},
		"replay":            {replayReport(), []string{"Ranking", "Miss ratio against pool size"}},
		"fill":              {fillReport(), fill},
		"--pin-load":        {pinLoad, fill},
		"banks":             {bankReport(), []string{"Time against bank size", "Conflict misses"}},
		"banks on a trace":  {banksOnATrace, []string{"Time against bank size", "Conflict misses"}},
		"two settings":      {sweepReport(ranked(0, generated(64), banksAndRoom...)), []string{"Time against bank size", "Conflict misses"}},
		"skews":             {sweepReport(skews...), []string{"Time against skew"}},
		"mixes":             {sweepReport(mixes...), []string{"mix 80/15/5", "mix 50/0/50"}},
		"latency":           {withLatency(replayReport()), []string{"Ranking", "Longest operation"}},
		"latency and banks": {withLatency(bankReport()), []string{"Time against bank size", "Longest operation against bank size"}},
		"findings":          {findingsReport(), []string{"Lookups", "measured locks: hot page", "measured locks: recovery"}},
		"scaling":           {scalingReport(3, Row{Strategy: "optimistic", Time: timing(8)}), []string{"Time against entries", "Time against entries"}},
		"partitions": {scalingReport(1, Row{Partitions: new(1), Time: timing(9)}, Row{Partitions: new(16), Time: timing(8)}),
			[]string{"Time against goroutines"}},
	} {
		got := titles(t, pageOf(t, c.report))
		require.Len(t, got, len(c.want), name)
		for i, want := range c.want {
			require.Contains(t, got[i], want, name)
		}
	}
}

// ownReport sweeps an outside strategy's setting from zero, beside a table that lacks it.
func ownReport() *Report {
	own := func(stash, ns, bytes float64, conflicts int64) Row {
		return Row{Strategy: "mine", Params: map[string]float64{"stash_size": stash, "fill": 0.5}, Headroom: 2,
			Time: timing(ns), BytesPerEntry: bytes, Misses: conflicts, Conflicts: &conflicts}
	}
	r := sweepReport(ranked(0, generated(64), own(0, 8, 24, 4096), own(4, 10, 26, 64), own(64, 40, 50, 0),
		Row{Strategy: "robinhood", Fill: 0.9, Time: timing(12), BytesPerEntry: 32}))
	r.Conclusions = []string{"mine has no best setting.\n" + Bullet + "One step.\n" + Bullet + "Another."}
	return r
}

func TestThePageChartsWhatASettingBuysAndCosts(t *testing.T) {
	page := pageOf(t, ownReport())
	got := titles(t, page)
	for i, want := range []string{"Time against stash_size", "Conflict misses against stash_size"} {
		require.Contains(t, got[i], want)
	}
	require.Contains(t, page, "<p>mine has no best setting.</p>\n<ul><li>One step.</li><li>Another.</li></ul>")

	times := raceCharts(ownReport().Rows, "stash_size")[0].(chart.Curves)
	require.Len(t, times.Series[0].Points, 3, "zero is a value")
}

func TestOwnSettingsAreInEveryFormat(t *testing.T) {
	for format, wants := range map[string][]string{
		"table":     {"stash_size", "fill 0.9,", "param_fill 0.5, headroom 2", "mine has no best setting.\n- One step.\n- Another.\n"},
		"csv":       {",warnings,headroom,params,", ",2,fill=0.5 stash_size=0,"},
		"benchstat": {"/entries=64/param_fill=0.5/stash_size=0/headroom=2/key=page/", "/entries=64/fill=0.9/key=page/"},
		"json":      {`"headroom": 2,`, `"fill": 0.5,`, `"stash_size": 0`},
	} {
		for _, want := range wants {
			require.Contains(t, written(t, ownReport(), format), want)
		}
	}
}

func TestCrossover(t *testing.T) {
	for name, c := range map[string]struct {
		times []float64 // at 8, 16 and 32 slots, against 16 ns
		want  []float64
	}{
		"halfway":         {[]float64{8, 12, 20}, []float64{22.63}},
		"from a tie":      {[]float64{8, 16, 20}, []float64{16}},
		"for good":        {[]float64{20, 12, 20}, []float64{22.63}},
		"always faster":   {[]float64{8, 10, 12}, nil},
		"always slower":   {[]float64{20, 24, 28}, nil},
		"only by a shade": {[]float64{8, 12, 16.125}, nil},
	} {
		rows := []Row{{Strategy: "chained", Time: timing(16)}}
		for i, ns := range c.times {
			rows = append(rows, Row{Strategy: "banked", BankSize: 8 << i, Time: timing(ns)})
		}
		var got []float64
		for _, m := range newTrend(rows, "bank_size").crossovers() {
			got = append(got, m.X)
		}
		require.InDeltaSlice(t, c.want, got, 0.01, name)
	}
	require.Contains(t, pageOf(t, bankReport()), ">banked, scalar falls behind chained near 18</text>")
}

func TestPageLeadsWithConclusions(t *testing.T) {
	for lead, r := range map[string]*Report{"tie for fastest": replayReport(), "reproduced: 1": findingsReport()} {
		page := pageOf(t, r)
		require.IsIncreasing(t, []int{0, strings.Index(page, lead), strings.Index(page, "<svg"), strings.Index(page, "<table")})
	}
}

func TestPageOpensWithALineForEachFinding(t *testing.T) {
	r := findingsReport()
	r.Findings[0].Verdict, r.Findings[0].Parts[1].Verdict = NotReproduced, NotReproduced
	opening, _, _ := strings.Cut(pageOf(t, r), "<dl>")
	lines := regexp.MustCompile(`<li>.*`).FindAllString(opening, -1)
	require.Len(t, lines, 2)
	require.Regexp(t, `locks.*An add wins\..*not reproduced.*retries: 0`, lines[0])
	require.Regexp(t, `empty.*inconclusive.*did not finish`, lines[1])
}

func TestAContestantKeepsItsColour(t *testing.T) {
	var races [][]Row
	for i := range 4 { // b is the faster on the second workload, and so comes first there.
		races = append(races, ranked(i, func(r *Row) { r.Entries, r.Workload = 64<<(i%2), []string{"hit", "miss"}[i/2] },
			Row{Strategy: "a", Time: timing(12)}, Row{Strategy: "b", Time: timing(float64(16 - 8*(i/2)))}))
	}
	// In a legend, a marker comes just before its name.
	found := regexp.MustCompile(`fill:(#\w{6})[^>]*>\s*<text[^>]*>b<`).FindAllStringSubmatch(pageOf(t, sweepReport(races...)), -1)
	require.Len(t, found, 2)
	for _, match := range found {
		require.Equal(t, "#D55E00", match[1])
	}
}

func TestCasesWithOneBaselineShareAChart(t *testing.T) {
	var f Finding
	for _, name := range []string{"small", "large"} {
		f.Rows = append(f.Rows,
			Evidence{Case: name, Name: "old", Time: timing(16), Published: Published{4, Seconds}},
			Evidence{Case: name, Name: "new", Time: timing(8), Published: Published{3, Seconds}})
	}
	charts := f.gallery()
	require.Len(t, charts, 1)
	bars := charts[0].(chart.Bars)
	require.Equal(t, []Guide{{X: 1, Label: "old"}}, bars.Guides)
	require.Equal(t, chart.BarGroup{Name: "large: new", Bars: []chart.Bar{
		{Value: 0.5, Low: 0.5, High: 0.5, Label: "0.50x"}, {Value: 0.75, Label: "0.75x"},
	}}, bars.Groups[1])
}

func TestUserTextStaysText(t *testing.T) {
	const name = `</text></title></svg><img src="x">&`
	page := pageOf(t, withText(name+"\x00\ufffe"))
	require.NotContains(t, page, "<img")
	require.Contains(t, strings.Join(titles(t, page), " "), name)
}

func TestPageFetchesNothing(t *testing.T) {
	fetches := regexp.MustCompile(`<script|<link|<image|src=|url\(|@import|href="[^#]`)
	for command, sample := range samples {
		require.Empty(t, fetches.FindString(pageOf(t, sample())), command)
	}
}

func TestPageOfALargeSweepIsBounded(t *testing.T) {
	var rows []Row
	for i := range 60 {
		rows = append(rows, Row{Strategy: "banked", Hash: string(rune('a' + i/4)), BankSize: 8 << (i % 4), Time: timing(float64(8 + i))})
	}
	r := scalingReport(25, rows...)
	r.Conclusions = slices.Repeat(r.Conclusions, 50)
	page := pageOf(t, r)
	require.Contains(t, page, "<summary>42 more</summary>")
	require.Less(t, len(page), 2<<20)
	require.Contains(t, page, "leaves out 2,040 rows")
	require.Contains(t, page, "10 of 60 series")

	for i := range r.Rows {
		r.Rows[i].Workload, r.Rows[i].Scan, r.Rows[i].BankSize = strconv.Itoa(r.Rows[i].Race), strconv.Itoa(r.Rows[i].BankSize), 0
	}
	page = pageOf(t, r)
	require.Contains(t, page, "leaves out 38 charts and 2,040 rows")
	require.Contains(t, page, "the fastest 12 of 60")
}

func TestAnOutlierDoesNotSquashTheRanking(t *testing.T) {
	rows := ranked(0, generated(64), Row{Time: timing(8)}, Row{Time: timing(16)}, Row{Time: timing(8000)})
	last := race(rows).rankingChart()[0].(chart.Bars).Groups[2].Bars[0]
	require.Less(t, last.Value, 20.0)
	require.Equal(t, "8,000 (rank 3), bar cut", last.Label)
}
