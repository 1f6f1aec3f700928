package lab

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/sizing"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [TRACE]",
		Short: "Find how large a pool a trace needs, and which policy",
		Long: `Inspect plays a trace through pools of several sizes and policies, and counts
their misses. It names the sizes worth choosing and the hottest relations. It
times nothing, so its output is repeatable. With no TRACE it reads the built-in
one; - is standard input.`,
		Example: `  bufmap inspect reads.strace
  bufmap inspect --postgres 18 --frames 128MB,512MB,2GB --warmup 20% reads.strace
  bufmap inspect --policy all --html report.html pool.rec`,
		Args: oneTrace,
	}
	var plan sizing.Plan
	f := cmd.Flags()
	f.SortFlags = false
	f.Var(&plan.Sizes, "frames", "pool `sizes`, in frames or kB, MB or GB (default: powers of two)")
	f.StringSliceVar(&plan.Policies, "policy", nil, "`policies`: "+policyNames(replay.Policies())+", or all (default: postgres for its own reads, else lru)")
	addPostgresFlag(cmd, &plan.Postgres)
	f.Var(&plan.Warmup, "warmup", "play the first `n` or n% of the references without counting them")
	complete(cmd, "policy", append(policyItems(replay.Policies()), item(sizing.AllPolicies, "every policy")))
	out, in := addOutputFlags(cmd, untimedFormats), addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(in.check(), plan.Check()); err != nil {
			return err
		}
		return out.produce(cmd, func(r *report.Report, progress func(float64)) error {
			plan.Progress = progress
			return plan.Run(cmd.Context(), source(cmd, args), in.Options, r)
		})
	}
	return cmd
}

func addPostgresFlag(cmd *cobra.Command, v *replay.Version) {
	cmd.Flags().Var(v, "postgres", "play the postgres policy as this `version` does (default: up to 17)")
}

func policyNames(policies []replay.Policy) string {
	var names []string
	for _, p := range policies {
		names = append(names, p.Name)
	}
	return strings.Join(names, ", ")
}
