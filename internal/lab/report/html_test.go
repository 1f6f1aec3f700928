package report

import (
	"encoding/xml"
	"regexp"
	"slices"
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

func TestChartsFollowFromTheRows(t *testing.T) {
	pinned := fillReport()
	for i := range pinned.Rows {
		pinned.Rows[i].Entries += i
	}
	fill := []string{"Time against fill loads really reached: 0.44, 0.44, 0.88", "Memory against fill", "Load really reached", "Ranking", "Time against memory"}
	for name, c := range map[string]struct {
		report *Report
		want   []string
	}{
		"list":     {listReport(), nil},
		"inspect":  {inspectReport(), []string{"Miss ratio against pool size"}},
		"replay":   {replayReport(), []string{"Miss ratio against pool size", "Ranking", "Time against memory"}},
		"fill":     {fillReport(), fill},
		"pinned":   {pinned, fill},
		"banks":    {bankReport(), []string{"Time against bank size", "Conflict misses", "Ranking", "Time against memory"}},
		"findings": {findingsReport(), []string{"measured locks: hot page", "measured locks: recovery", "Lookups"}},
		"scaling": {scalingReport(2, Row{Strategy: "optimistic", Time: timing(8)}),
			[]string{"Time against entries", "Time against entries", "Time against goroutines", "Time against goroutines"}},
		"partitions": {sweepReport(ranked(0, generated(64), Row{Partitions: new(1), Time: timing(9)}, Row{Partitions: new(16), Time: timing(8)})),
			[]string{"Time against partitions", "Ranking"}},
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
		return Row{Strategy: "mine", Params: map[string]float64{"stash_size": stash, "fill": 0.5}, Headroom: 2, Balanced: stash == 4,
			Time: timing(ns), BytesPerEntry: bytes, Misses: conflicts, Conflicts: &conflicts}
	}
	r := sweepReport(ranked(0, generated(64), own(0, 8, 24, 4096), own(4, 10, 26, 64), own(64, 40, 50, 0),
		Row{Strategy: "robinhood", Fill: 0.9, Time: timing(12), BytesPerEntry: 32}))
	r.Conclusions = []string{"mine has a knee.\n" + ItemMark + "One step.\n" + ItemMark + "Another."}
	return r
}

func TestThePageChartsWhatASettingBuysAndCosts(t *testing.T) {
	page := pageOf(t, ownReport())
	got := titles(t, page)
	for i, want := range []string{"Time against stash_size", "Conflict misses against stash_size", "Memory against stash_size"} {
		require.Contains(t, got[i], want)
	}
	require.Equal(t, 3, strings.Count(page, ">best balance of mine</text>"))
	require.Contains(t, page, "<p>mine has a knee.</p>\n<ul><li>One step.</li><li>Another.</li></ul>")

	times := settingCharts("stash_size")(ownReport().Rows)[0].(chart.Curves)
	require.Len(t, times.Series[0].Points, 3, "zero is a value")
	require.Equal(t, 4.0, times.Marks[0].X)
}

func TestOwnSettingsAreInEveryFormat(t *testing.T) {
	for format, wants := range map[string][]string{
		"table":     {"stash_size", "fill 0.9,", "param_fill 0.5, headroom 2", "mine has a knee.\n- One step.\n- Another.\n"},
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
		trend, ok := newTrend(rows, "bank_size")
		require.True(t, ok)
		var got []float64
		for _, m := range trend.crossovers() {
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
	r := sweepReport(
		ranked(0, generated(64), Row{Strategy: "a", Time: timing(8), BytesPerEntry: 1}, Row{Strategy: "b", Time: timing(16), BytesPerEntry: 2}),
		ranked(1, generated(128), Row{Strategy: "a", Time: timing(16), BytesPerEntry: 1}, Row{Strategy: "b", Time: timing(8), BytesPerEntry: 2}),
	)
	page := pageOf(t, r)
	const colour = `[^>]*fill:(#\w{6})`
	// A key comes just before its name, and a bar just after.
	keys, bars := regexp.MustCompile(colour+`[^>]*>\s*<text[^>]*>b<`), regexp.MustCompile(`>b \(rank \d\)</text>\s*<path`+colour)
	found := slices.Concat(keys.FindAllStringSubmatch(page, -1), bars.FindAllStringSubmatch(page, -1))
	require.Len(t, found, 5)
	for _, match := range found {
		require.Equal(t, "#D55E00", match[1])
	}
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
	// Four of each kind are kept: of 50 bank charts, 50 rankings and 25 of goroutines.
	require.Contains(t, page, "leaves out 113 charts and 2,040 rows")
	require.Contains(t, page, "10 of 15 series")
	require.Contains(t, page, "The fastest 12 of 60")
}

func TestAnOutlierDoesNotSquashTheRanking(t *testing.T) {
	rows := ranked(0, generated(64), Row{Time: timing(8)}, Row{Time: timing(16)}, Row{Time: timing(8000)})
	last := rankingChart(rows)[0].(chart.Bars).Groups[2].Bars[0]
	require.Less(t, last.Value, 20.0)
	require.Equal(t, "8,000 (bar cut)", last.Label)
}
