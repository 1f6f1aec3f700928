package lab

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

const (
	pgbench    = traces + "pgbench-pg18.waldump.gz "
	traceSweep = "sweep --rounds 1 " + pgbench
)

func TestMixAndSkewCrossWithTheWorkloadsThatTakeThem(t *testing.T) {
	for flags, want := range map[string][]string{
		"--mix 80/15/5,50.0/0/50":                        {"mixed 80/15/5", "mixed 50/0/50"},
		"--skew -0,1.2":                                  {"hit  0", "hit  1.2"},
		"--mix 0/0/100,9/91/0 --skew 1 --goroutines 2":   {"mixed 0/0/100 1", "mixed 9/91/0 1"},
		"--workload hot,scan,grow --mix 9/91/0 --skew 1": {"hot 9/91/0 1", "scan 9/91/0", "grow "},
		"--workload miss,zipf --skew 0.5":                {"miss ", "zipf  0.5"},
	} {
		var got []string
		for _, row := range decode(t, smallSweep+"--strategy chained "+flags).Rows {
			load := row.Workload + " " + row.Mix
			if row.Skew != nil {
				load += fmt.Sprint(" ", *row.Skew)
			}
			got = append(got, load)
		}
		assert.Equal(t, want, got, flags)
	}

	const line = smallSweep + "--strategy chained --mix 80/15/5 --skew 0.8"
	r := decode(t, line)
	assert.InDelta(t, 15.0/95, float64(r.Rows[0].Misses)/float64(r.Rows[0].Lookups), 0.001)
	assert.Contains(t, r.Conclusions[0], "For workload mixed (mix 80/15/5, skew 0.8) at 256 entries: ")
	assert.Contains(t, succeed(t, line+" -o benchstat"), "/mix=80_15_5/skew=0.8")
}

func TestABadLoadIsAWrongCall(t *testing.T) {
	for flags, want := range map[string]string{
		"--mix 80/15/4":                 `--mix is "80/15/4"; the shares of hits, misses and churn add up to 99; they must add up to 100`,
		"--mix 0.8/0.15/0.05":           "add up to 1;",
		"--mix 0/0/0":                   "add up to 0;",
		"--mix 80/20":                   "it takes three shares",
		"--mix 80,15,5":                 "it takes three shares",
		"--mix 100/0/0,":                `--mix is ""; it takes three shares`,
		"--mix 100//":                   `"" is no share`,
		"--mix 100/-10/10":              `"-10" is no share: each must be a number from 0 to 100`,
		"--mix NaN/0/0":                 `"NaN" is no share`,
		"--mix 1e999/0/0":               `"1e999" is no share`,
		"--mix=":                        "--mix is empty",
		"--mix 50/50/0,50.0/50/-0":      "--mix has 50/50/0 twice",
		"--mix 100/0/0 --workload grow": "--mix does not apply to grow",
		"--mix 50/0/50 --entries 4 --goroutines 4": "--entries must be more than 4",
		"--mix 100/0/0 -":                          "do not go with a trace",
		"--skew 1 -":                               "do not go with a trace",
		"--skew -1":                                "--skew is -1; it must be from 0 to 10",
		"--skew NaN":                               "--skew is NaN",
		"--skew 1e300":                             "it must be from 0 to 10",
		"--skew=":                                  "--skew is",
		"--skew 1,1.0":                             "--skew has 1 twice",
		"--skew 1 --workload scan,miss":            "--skew applies to none of the loads chosen",
		"--skew 1 --mix 0/100/0":                   "--skew applies to none of the loads chosen",
		"--goroutines 0 -":                         "--goroutines is 0",
		"--partitions -1":                          "--partitions is -1; it must be from 0 to 65536",
	} {
		o := callWith(t, "sweep "+flags)
		assert.Equal(t, exitWrongCall, o.status, flags)
		assert.Contains(t, o.stderr, want, flags)
		assert.Empty(t, o.stdout, flags)
	}
}

func TestGoroutinesShareATrace(t *testing.T) {
	r := decodeWith(t, traceSweep+"--first 3000 --frames 64 --goroutines 1,3 --latency", own...)
	require.Len(t, r.Conclusions, 2)
	assert.Contains(t, r.Conclusions[1], "and 3 goroutines: ")
	misses := map[string]int{}
	for _, row := range r.Rows {
		assert.Equal(t, 2*row.Race-1, row.Goroutines)
		if row.Race == 1 {
			misses[row.Strategy] = row.Misses
			assert.Zero(t, row.Refused, row.Strategy)
		}
		assert.Equal(t, misses[row.Strategy], row.Misses, row.Strategy)
	}

	o := callWith(t, traceSweep+"--first 3000 --goroutines 2 --strategy mine", withFault("slot"))
	assert.Contains(t, o.stderr, "wrong result")
}

func TestLatencyIsMeasuredWhenAskedForAndOnGrow(t *testing.T) {
	for line, want := range map[string]bool{
		smallSweep: false, smallSweep + "--workload churn --latency": true, smallSweep + "--workload grow": true,
		smallReplay: false, smallReplay + "--latency": true,
	} {
		r := decode(t, line+" --strategy chained")
		assert.Equal(t, want, r.Rows[0].P99 > 0, line)
		assert.GreaterOrEqual(t, r.Rows[0].Max, r.Rows[0].P99, line)
		assert.Equal(t, want, strings.Contains(r.Conclusions[0], "Its longest operation took"), line)
	}
	assert.Regexp(t, `p99_ns .* max_ns`, succeed(t, smallSweep+"--strategy chained --workload grow -o benchstat"))
}

func TestRefusedInsertsAreInEveryFormat(t *testing.T) {
	const line = smallSweep + "--strategy banked --bank-size 4 --workload miss"
	row := decode(t, line).Rows[0]
	assert.Equal(t, 256, row.Inserts)
	assert.InDelta(t, 50, row.Refused, 15, "what a Poisson count of mean 4 has above 4, in 64 banks")
	assert.Contains(t, succeed(t, line+" -o csv"), fmt.Sprintf(",256,%d,", row.Refused))
	assert.Contains(t, succeed(t, line+" -o benchstat"), fmt.Sprintf(" %d refused_inserts", row.Refused))
}

func TestPartitionsOfZeroAreEachStrategysDefault(t *testing.T) {
	var got []string
	for _, row := range decode(t, smallSweep+"--strategy banked,partitioned --partitions 1,128,0 --goroutines 2").Rows {
		got = append(got, fmt.Sprint(row.Strategy, " ", *row.Partitions))
	}
	assert.ElementsMatch(t, []string{"banked 1", "banked 128", "banked 0", "partitioned 1", "partitioned 128"}, got)
	assert.Nil(t, decode(t, smallSweep+"--strategy banked").Rows[0].Partitions)
	// The heading has partitioned's 128, which is not banked's.
	assert.Contains(t, succeed(t, smallSweep+"--strategy banked,partitioned --goroutines 2"), "banked has a lock for each bank, unless")
}

func TestAShortTraceGetsAWarning(t *testing.T) {
	for references, want := range map[string]bool{"9999": true, "10000": false} {
		r := decode(t, "replay --rounds 1 --strategy chained --first "+references)
		assert.Equal(t, want, strings.Contains(strings.Join(r.Warnings, " "), "trace is short"), references)
	}
}

func TestAFillSweepOfATraceTellsEachFillFromTheNext(t *testing.T) {
	const flags = " --strategy robinhood --fill 0.9,0.5,0.75"
	r := decode(t, "sweep --rounds 1 "+traces+"pg15-zipf-probe.csv.gz"+flags)
	buckets := map[float64][]int{}
	for _, row := range r.Rows {
		buckets[row.Fill] = append(buckets[row.Fill], row.Size)
	}
	n := buckets[0.9][0]
	assert.Equal(t, map[float64][]int{0.5: {2 * n, 2 * n}, 0.75: {n, 2 * n}, 0.9: {n, n}}, buckets)
	assert.Regexp(t, `gives the same table, of .* buckets, at fills 0.75 and 0.9\.`, r.Conclusions[0])
	assert.Regexp(t, `gives the same table, of .* buckets, at fills 0.5 and 0.75\.`, r.Conclusions[1])

	assert.Equal(t, []string{"For this trace with 128 frames (1 MB): robinhood gives the same table, of 256 buckets, at fills 0.5, 0.75 and 0.9."},
		decode(t, traceSweep+"--frames 128"+flags).Conclusions)
}

func TestABusyMachineGetsOneWarningAndNoChoiceAmongEquals(t *testing.T) {
	idle := baseTiming
	t.Cleanup(func() { baseTiming = idle })
	var seconds atomic.Int64
	baseTiming.ProbeClock = func() time.Duration { return time.Duration(seconds.Add(1)) * time.Second }

	// Over so many rounds, neither twin can be twice as fast as the other.
	twins := []Strategy{{Name: "one", Page: growing}, {Name: "two", Page: growing}}
	for _, line := range []string{"sweep --entries 64,128", "replay --first 10000 --frames 64,128"} {
		r := decodeWith(t, line+" --rounds 15 --strategy one,two", twins...)
		assert.Equal(t, 1, strings.Count(strings.Join(r.Warnings, " "), measure.BusyWarning), line)
		assert.Contains(t, r.Conclusions[0], "the machine was busy, and no table leads beyond doubt.", line)
	}
}
