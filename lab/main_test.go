package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
)

func TestMain(m *testing.M) {
	baseTiming = measure.Options{Turn: 20 * time.Microsecond, ProbeClock: func() time.Duration { return 0 }} // never busy
	os.Exit(m.Run())
}

type outcome struct {
	status         int
	stdout, stderr string
}

func call(ctx context.Context, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := Command{}.run(ctx, args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, line string) string {
	t.Helper()
	o := call(t.Context(), "", strings.Fields(line)...)
	require.Equal(t, exitOK, o.status, o.stderr)
	return o.stdout
}

// result is what a user's program might decode.
type result struct {
	Schema int
	Trace  struct{ References, Pages, Relations int }
	LRU    []struct{ Frames, Misses int }
	Rows   []struct {
		Strategy, Hash, Workload string
		Mix                      string
		Skew                     *float64
		Partitions               *int
		Race, Goroutines, Size   int
		Lookups, Inserts         int
		Refused                  int     `json:"refused_inserts"`
		P99                      float64 `json:"p99_ns"`
		Max                      float64 `json:"max_ns"`
		Fill, Load               float64
		Frames, Misses           int
		BankSize                 int `json:"bank_size"`
		Headroom                 float64
		Params                   map[string]float64
		Conflicts                *int    `json:"conflict_misses"`
		Time                     float64 `json:"ns_per_op"`
		Bytes                    float64 `json:"bytes_per_entry"`
	}
	Findings []struct{ ID, Verdict string }
	Policies []struct {
		Policy         string
		Frames, Misses int
	}
	Hot []struct {
		Relation   string
		References int
	} `json:"hot_relations"`
	Notes, Warnings, Conclusions []string
}

func decode(t *testing.T, line string) (r result) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(succeed(t, line+" -o json")), &r))
	require.Equal(t, 1, r.Schema)
	return r
}

const traces = "../internal/lab/trace/testdata/"

func TestInspectAndReplayGiveTheExpectedCounts(t *testing.T) {
	text, err := os.ReadFile(traces + "expected.tsv")
	require.NoError(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var (
			file   string
			want   result
			misses [2]int
		)
		_, err := fmt.Sscan(line, &file, &want.Trace.References, &want.Trace.Pages, &want.Trace.Relations, &misses[0], &misses[1])
		require.NoError(t, err)
		if file = traces + file; strings.Contains(file, "partitions") {
			file = "" // the built-in one
		}
		inspected := decode(t, "inspect --frames 128,1024 "+file)
		replayed := decode(t, "replay --frames 128,1024 --strategy chained --rounds 1 "+file)
		assert.Equal(t, want.Trace, inspected.Trace, file)
		assert.Equal(t, want.Trace, replayed.Trace, file)
		assert.Equal(t, misses, [2]int{inspected.LRU[0].Misses, inspected.LRU[1].Misses}, file)
		assert.Equal(t, misses, [2]int{replayed.Rows[0].Misses, replayed.Rows[1].Misses}, file)
	}
}

func TestReplayRanksEveryStrategy(t *testing.T) {
	r := decode(t, "replay --rounds 1 --frames 128")
	require.Len(t, r.Rows, len(matrix.Strategies[uint64]()))
	for i, row := range r.Rows {
		assert.Positive(t, row.Bytes, row.Strategy)
		assert.GreaterOrEqual(t, row.Time, r.Rows[max(0, i-1)].Time)
		if assert.Equal(t, row.Strategy == "banked", row.Conflicts != nil) && row.Conflicts != nil {
			row.Misses -= *row.Conflicts
		}
		assert.Equal(t, 21701, row.Misses, row.Strategy)
	}
}

func TestReplayByRelationFromStandardInput(t *testing.T) {
	dump := "rmgr: Heap len (rec/tot): 1/ 1, tx: 1, lsn: 0/1, prev 0/0, desc: X, " +
		"blkref #0: rel 1/2/3 blk 0, blkref #1: rel 1/2/3 blk 1, blkref #2: rel 1/2/4 blk 0\n"
	o := call(t.Context(), dump, strings.Fields("replay - --key relation --policy clock --strategy robinhood --hash rotate-xor --rounds 1 -o json")...)
	require.Equal(t, exitOK, o.status, o.stderr)
	var r result
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &r))
	assert.Equal(t, 2, r.Rows[0].Misses)
	assert.Equal(t, "rotate-xor", r.Rows[0].Hash)
}

func TestInspectIsRepeatable(t *testing.T) {
	first := succeed(t, "inspect")
	assert.Equal(t, first, succeed(t, "inspect"))
	assert.Contains(t, first, "12,605")
}

func TestSweepCrossesEachStrategyWithItsOwnFlags(t *testing.T) {
	var got []string
	for _, row := range decode(t, "sweep --strategy banked,relnode,banked --hash pg,xxhash --bank-size 8,32 --entries 64 --workload grow --rounds 1").Rows {
		got = append(got, fmt.Sprint(row.Strategy, " ", row.Hash, " ", row.BankSize))
	}
	assert.ElementsMatch(t, []string{"banked pg 8", "banked pg 32", "banked xxhash 8", "banked xxhash 32", "relnode trivial 0"}, got)
}

func TestAFillSweepReportsItsLoadAndCanPinIt(t *testing.T) {
	const sweep = "sweep --strategy robinhood --fill 0.6,0.9 --workload grow --rounds 1"
	for _, pinned := range []string{"", " --entries 1000 --pin-load"} {
		for _, row := range decode(t, sweep+pinned).Rows {
			assert.InDelta(t, row.Fill, row.Load, 0.001)
		}
	}
	r := decode(t, sweep+" --entries 1024")
	assert.Equal(t, []float64{0.5, 0.5}, []float64{r.Rows[0].Load, r.Rows[1].Load})
	assert.Contains(t, strings.Join(r.Notes, " "), "Add --pin-load")
}

func TestSweepsOfBankSizeAndFillSayWhatEachStepBuys(t *testing.T) {
	for flags, want := range map[string]string{
		"banked --bank-size 1,1024 --entries 1024 --scan scalar": "Going from bank size 1 to 1024 buys fewer misses",
		"robinhood --fill 0.1,0.5,0.9":                           "Going from fill 0.1 to 0.5 buys less memory",
	} {
		conclusion := decode(t, "sweep --rounds 5 --strategy "+flags).Conclusions[0]
		assert.Contains(t, conclusion, want)
		assert.NotRegexp(t, "knee|pinned", conclusion)
		assert.NotRegexp(t, `\bset\b`, conclusion)
	}
}

func TestHeadroomBuysMissesWithMemory(t *testing.T) {
	for _, load := range []string{"--entries 1024", "--frames 128 " + traces + "pg15-zipf-probe.csv.gz"} {
		sweep := "sweep --strategy banked,chained --rounds 1 " + load
		conflicts, bytes := map[float64]int{}, map[float64]float64{}
		for _, row := range decode(t, sweep+" --headroom 1,2").Rows {
			if assert.Equal(t, row.Strategy == "banked", row.Headroom > 0) && row.Headroom > 0 {
				conflicts[row.Headroom], bytes[row.Headroom] = *row.Conflicts, row.Bytes
			}
		}
		assert.Less(t, 10*conflicts[2], conflicts[1], load)
		assert.InDelta(t, 1.9, bytes[2]/bytes[1], 0.15, load)

		assert.NotContains(t, succeed(t, sweep+" -o benchstat"), "headroom")
		for _, row := range decode(t, sweep).Rows {
			assert.True(t, row.Strategy == "chained" || *row.Conflicts == conflicts[1], load)
		}
	}
}

func TestEveryFormatAndThePage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	for format, want := range map[string]string{"table": "best of those tried", "csv": "ns_per_op", "benchstat": "BenchmarkReplay/strategy=chained"} {
		assert.Contains(t, succeed(t, "replay --strategy chained --rounds 1 "+traces+"endofwal-pg15.waldump.gz -o "+format), want)
	}
	succeed(t, "inspect --html "+page)
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), "<svg")
}

func TestThePageReplacesOnlyAPage(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"trace.txt", "old.html"} {
		require.NoError(t, os.WriteFile(name, []byte("7\n"), 0o666))
	}
	o := call(t.Context(), "", "inspect", "--html", "trace.txt")
	assert.Equal(t, exitWrongCall, o.status)
	assert.Contains(t, o.stderr, "holds something else")
	assert.Equal(t, 1, decode(t, "inspect trace.txt").Trace.References)
	for _, name := range []string{"old.html", "report", "report"} {
		succeed(t, "inspect trace.txt --html "+name)
	}
}

func TestFindingsRunsThoseNamed(t *testing.T) {
	r := decode(t, "findings --quick hash-functions hash-functions")
	require.Len(t, r.Findings, 1)
	assert.Equal(t, "hash-functions", r.Findings[0].ID)
}

func TestListHasEveryKindOfName(t *testing.T) {
	assert.Len(t, findingItems(), 13)
	text := succeed(t, "list")
	for _, name := range []string{"optimistic", "rotate-xor", "zipf", "clock", "oracleGeneral", "wal-reservation"} {
		assert.Contains(t, text, name)
	}
}

func TestAWrongCallSaysWhatIsAllowed(t *testing.T) {
	for line, want := range map[string]string{
		"replya":                                 "replay",
		"help replya":                            `did you mean "replay"?`,
		"completion bsh":                         `did you mean "bash"?`,
		"replay --fill 0.5":                      "--fill is a flag of another command: sweep",
		"replay --first 1M":                      `--first is "1M"; it takes a whole number`,
		"sweep --pin-load=maybe":                 "it takes true or false",
		"replay a b":                             "give one trace",
		"replay --strategy robinhod":             `unknown strategy "robinhod": did you mean "robinhood"? Choose from optimistic,`,
		"replay --stratgy x":                     `did you mean "--strategy"?`,
		"replay --strategy=":                     "--strategy is empty",
		"replay --hash md5":                      `unknown hash "md5": choose from default, pg,`,
		"replay --strategy swiss --hash pg":      "--hash applies to none of the strategies chosen; it is for optimistic,",
		"replay --frames 0":                      "--frames is 0; it must be from 1 to 1073741824",
		"replay --frames 1k":                     `--frames is "1k"; it takes whole numbers`,
		"replay --policy random":                 "choose from lru, clock",
		"replay --key uint64":                    "choose from page, relation",
		"replay --rounds 0":                      "--rounds is 0",
		"replay --seed 0":                        "--seed is 0",
		"replay -o yaml":                         "choose from table, json, csv, benchstat",
		"replay --format waldump":                `did you mean "pg_waldump"?`,
		"replay --format json":                   "for the output's, use -o json",
		"inspect --format csv":                   "for the output's, use -o csv",
		"replay --html no/such/page.html":        "there is no folder",
		"inspect --frames -5":                    "--frames is -5",
		"inspect --frames 8XB":                   "amounts such as 512kB",
		"inspect --frames 0MB":                   "amounts such as 512kB",
		"inspect --frames=":                      "amounts such as 512kB",
		"inspect --warmup 100%":                  "a percentage below 100",
		"inspect --warmup NaN%":                  "a percentage below 100",
		"inspect --warmup -1":                    "a number of references",
		"inspect --policy lru,postgre":           `did you mean "postgres"?`,
		"replay --policy optimal":                "inspect counts its misses",
		"replay --policy lru,clock":              "a race takes one policy",
		"replay --key relation --frames 1MB":     "takes no unit",
		"inspect -o benchstat":                   "choose from table, json, csv",
		"inspect main.go --html ./main.go":       "would overwrite the trace",
		"sweep --fill 1.5":                       "--fill is 1.5; it must be from 0.1 to 0.98",
		"sweep --fill NaN":                       "--fill is NaN",
		"sweep --headroom 0.5":                   "--headroom is 0.5; it must be from 1 to 100",
		"sweep --strategy chained --headroom 2":  "--headroom applies to none of the strategies chosen; it is for banked, linear",
		"sweep --param ways=2":                   `unknown setting "ways": --param is for strategies given to lab.Main`,
		"sweep --entries -1":                     "--entries is -1",
		"sweep --strategy chained --bank-size 8": "--bank-size applies to none of the strategies chosen; it is for banked",
		"sweep --workload zipff":                 `did you mean "zipf"?`,
		"sweep --frames 10":                      "--frames and --policy need a trace",
		"sweep --first 10":                       "--first needs a trace",
		"sweep - --entries 2":                    "do not go with a trace",
		"findings banksize":                      `did you mean "bank-size"?`,
	} {
		o := call(t.Context(), "", strings.Fields(line)...)
		assert.Equal(t, exitWrongCall, o.status, line)
		assert.Contains(t, o.stderr, want, line)
		assert.Empty(t, o.stdout, line)
	}
}

func TestAMissingOrEmptyTraceIsAFailure(t *testing.T) {
	for _, command := range []string{"replay", "inspect", "sweep"} {
		for path, want := range map[string]string{"missing.gz": "missing.gz", "-": "standard input"} {
			o := call(t.Context(), "", command, path)
			assert.Equal(t, exitFailure, o.status)
			assert.Contains(t, o.stderr, want)
			assert.Empty(t, o.stdout)
		}
	}
}

func TestAnInterruptionIsAFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, outcome{exitFailure, "", "bufmap: interrupted\n"}, call(ctx, "", "sweep"))
}

func TestHelpVersionAndCompletion(t *testing.T) {
	assert.Contains(t, succeed(t, "--version"), "bufmap version")
	assert.Contains(t, succeed(t, "completion bash"), "__complete")
	assert.Contains(t, succeed(t, "__complete replay --strategy banked,"), "banked,robinhood")
	assert.Contains(t, succeed(t, "__complete findings b"), "bank-size")
}

// A flag that has been released stays.
func TestFlags(t *testing.T) {
	const (
		output = " help html output"
		input  = " columns first format max-line max-pages max-references page-size sector-size size-unit files where"
		replay = " frames hash key latency param policy postgres rounds seed strategy" + input + output
	)
	for command, want := range map[string]string{
		"replay":   replay,
		"sweep":    "bank-size entries fill goroutines headroom mix partitions pin-load scan skew workload" + replay,
		"inspect":  "frames policy postgres warmup" + input + output,
		"findings": "quick seed" + output,
		"list":     output,
	} {
		help := succeed(t, command+" --help")
		assert.Contains(t, help, "Examples:")
		assert.Contains(t, help, "-o, --output")
		assert.NotContains(t, help, "(default [])")
		var got []string
		for _, m := range regexp.MustCompile(`(?m)^ +(?:-\w, )?--([\w-]+)`).FindAllStringSubmatch(help, -1) {
			got = append(got, m[1])
		}
		assert.Equal(t, slices.Sorted(strings.FieldsSeq(want)), slices.Sorted(slices.Values(got)), command)
	}
}

// So does a name that a flag or an argument takes.
func TestNames(t *testing.T) {
	var r struct {
		Lists map[string][]struct{ Name string }
	}
	require.NoError(t, json.Unmarshal([]byte(succeed(t, "list -o json")), &r))
	for list, want := range map[string]string{
		"strategies": "optimistic direct robinhood relnode chained partitioned banked linear swiss builtin",
		"hashes":     "default pg xxhash trivial trivial-db rel-db rotate-xor mul-rotate combine",
		"workloads":  "hit miss zipf hot scan churn mixed grow recovery databases",
		"policies":   "lru clock postgres s3fifo adaptive optimal",
		"formats":    "pg_waldump pg_get_wal_block_info pg_buffercache ids oracleGeneral arc msr csv strace recording pg_get_wal_records_info tags autoprewarm",
		"findings": "simplehash-vs-dynahash hash-functions trivial-hash fill-factor bank-size bank-crossover bank-locks " +
			"slru-size common-pool freelist shared-lock lookup-cache wal-reservation",
	} {
		var got []string
		for _, item := range r.Lists[list] {
			got = append(got, item.Name)
		}
		assert.Subset(t, got, strings.Fields(want), list)
	}
}
