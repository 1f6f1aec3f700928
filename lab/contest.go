package lab

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bufmap/bufmap/internal/lab/contest"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func replayCommand(own matrix.Additions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [TRACE]",
		Short: "Run a trace through the strategies, and rank them",
		Long: `Replay runs a trace through a pool's replacement policy, records the lookups,
inserts and deletes that result, and times each strategy on those. With no
TRACE it reads the built-in one: WAL from inserts into a table of 1,000
partitions. - is standard input.`,
		Example: `  bufmap replay
  pg_waldump 000000010000000000000007 | bufmap replay -
  bufmap replay --frames 128,1024 --policy clock wal.txt.gz
  bufmap replay --key relation --strategy robinhood,chained --hash pg,trivial`,
		Args: oneTrace,
	}
	plan := &contest.Plan{Outside: own}
	addTableFlags(cmd, plan, matrix.PageKey, matrix.RelationKey)
	finishContest(cmd, plan, func([]string) bool { return true })
	return cmd
}

func sweepCommand(own matrix.Additions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [TRACE]",
		Short: "Time every combination of some parameters",
		Long: `Sweep times the cross product of its flags, on generated workloads or on a
TRACE. Each strategy is crossed with the flags that it takes. Differences inside
the noise are shown as ties. It advises a setting only if that wins or ties on
time, memory and misses together, and otherwise says what each step buys and
costs. "bufmap list" has the names that the flags take.`,
		Example: `  bufmap sweep --strategy robinhood --fill 0.5,0.75,0.9
  bufmap sweep --strategy banked --bank-size 8,16,32,64 --headroom 1,2
  bufmap sweep --mix 80/15/5,50/0/50 --skew 0,1.2 --latency
  bufmap sweep --workload hit,churn --entries 2032,131072 --html report.html
  bufmap sweep --strategy optimistic,partitioned --workload hot --goroutines 1,2,4
  bufmap sweep --strategy banked,chained --bank-size 8,64 --frames 1024 wal.txt.gz`,
		Args: oneTrace,
	}
	plan := &contest.Plan{Outside: own, Baseline: true}
	addTableFlags(cmd, plan, matrix.PageKey, matrix.RelationKey, matrix.IntegerKey)
	f := cmd.Flags()
	f.Float64SliceVar(&plan.Fills, "fill", nil, "fill `factors` of robinhood and relnode (default 0.9)")
	f.BoolVar(&plan.PinLoad, "pin-load", false, "put in as many entries as each fill allows (default: on if --fill, no --entries)")
	f.IntSliceVar(&plan.BankSizes, "bank-size", nil, "bank `sizes` of banked (default 16)")
	f.Float64SliceVar(&plan.Headrooms, "headroom", nil, "`ratios` of a fixed table's capacity to its entries (default 1)")
	f.StringSliceVar(&plan.Scans, "scan", nil, "`scans` of banked and linear: vector, scalar (default vector)")
	f.IntSliceVar(&plan.Partitions, "partitions", nil, "lock `counts` of partitioned and banked; 0 is the default: 128, or one a bank")
	f.StringSliceVar(&plan.Workloads, "workload", nil, "workloads' `names` (default hit, or mixed with --mix)")
	f.StringSliceVar(&plan.Mixes, "mix", nil, "`shares` of hits, misses and churn, as in 80/15/5 (default: the workload's)")
	f.Float64SliceVar(&plan.Skews, "skew", nil, "Zipf's `exponents` for the keys that hit; 0 is uniform (default: the workload's)")
	f.IntSliceVar(&plan.Entries, "entries", nil, "table `sizes` for a workload (default 16384)")
	f.IntSliceVar(&plan.Goroutines, "goroutines", nil, "`counts` of goroutines that share the load (default 1)")
	for _, name := range []string{"fill", "headroom", "skew"} {
		f.Lookup(name).DefValue = "" // Or the help would end with "(default [])".
	}
	complete(cmd, "scan", named("vector", "scalar"))
	complete(cmd, "workload", workloadItems())
	finishContest(cmd, plan, func(args []string) bool { return len(args) > 0 })
	return cmd
}

func addTableFlags(cmd *cobra.Command, plan *contest.Plan, keys ...string) {
	f := cmd.Flags()
	f.SortFlags = false
	f.StringSliceVar(&plan.Strategies, "strategy", nil, "strategies' `names` (default: all)")
	f.StringSliceVar(&plan.Hashes, "hash", nil, "hashes' `names`, for the strategies that take one (default: their own)")
	f.StringArrayVar(&plan.Params, "param", nil, "values of an outside strategy's setting, as `NAME=A,B`; once for each")
	f.StringVar(&plan.Key, "key", matrix.PageKey, "`type` of key: "+strings.Join(keys, ", "))
	complete(cmd, "strategy", strategyItems(plan.Outside.Strategies))
	complete(cmd, "param", itemsOf(paramItems(plan.Outside.Strategies), func(i report.Item) report.Item { return item(i.Name+"=", i.About) }))
	complete(cmd, "hash", hashItems(plan.Outside.Hashes))
	complete(cmd, "key", named(keys...))
}

// finishContest gives a command the rest of its flags, and its work.
func finishContest(cmd *cobra.Command, plan *contest.Plan, onTrace func(args []string) bool) {
	cmd.Flags().Var(&plan.Frames, "frames", "pool `sizes` for a trace, in frames or MB (default: up to half its keys)")
	cmd.Flags().StringVar(&plan.Policy, "policy", "", "`policy` for a trace: "+policyNames(replay.Practical())+" (default lru)")
	complete(cmd, "policy", policyItems(replay.Practical()))
	addPostgresFlag(cmd, &plan.Postgres)
	cmd.Flags().BoolVar(&plan.Latency, "latency", false, "also time single operations: their 99th percentile and the longest")
	addTimingFlags(cmd, &plan.Timing)
	out, in := addOutputFlags(cmd, report.Formats), addInputFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(plan.Check(onTrace(args)), checkTiming(plan.Timing), in.check()); err != nil {
			return err
		}
		if err := in.unused(); err != nil && !onTrace(args) {
			return err
		}
		// With no size asked for, the point of a fill sweep is the load.
		if !cmd.Flags().Changed("pin-load") && !onTrace(args) {
			plan.PinLoad = len(plan.Fills) > 0 && len(plan.Entries) == 0
		}
		return out.produce(cmd, func(r *report.Report, progress func(float64)) error {
			r.Seed, plan.Timing.Progress = plan.Timing.Seed, progress
			return matrix.Guard(func() error {
				if !onTrace(args) {
					return contest.OnWorkloads(cmd.Context(), *plan, r)
				}
				plan.Curve = out.Page != ""
				return contest.OnTrace(cmd.Context(), *plan, source(cmd, args), in.Options, r)
			})
		})
	}
}
