package lab

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/locks"
	"github.com/bufmap/bufmap/internal/lab/findings/pool"
	"github.com/bufmap/bufmap/internal/lab/findings/reservation"
	"github.com/bufmap/bufmap/internal/lab/findings/slru"
	"github.com/bufmap/bufmap/internal/lab/findings/smgr"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func findingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "findings [ID...]",
		Short: "Test what PostgreSQL's developers found, on this machine",
		Long: `Findings tests claims from five pgsql-hackers threads with this project's code,
shows the published figures beside its own, and gives each claim a verdict by a
stated rule. With no ID it tests them all. "bufmap list" has the IDs.`,
		Example: `  bufmap findings --quick
  bufmap findings bank-size bank-crossover --html findings.html`,
		ValidArgsFunction: cobra.FixedCompletions(completions("", findingItems()), cobra.ShellCompDirectiveNoFileComp),
	}
	var o findings.Options
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&o.Quick, "quick", false, "take under a minute, with wider intervals")
	addSeedFlag(cmd, &o.Seed)
	out := addOutputFlags(cmd, report.Formats)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		claims, err := chooseClaims(ids)
		if err != nil {
			return err
		}
		if err := checkSeed(o.Seed); err != nil {
			return err
		}
		return out.produce(cmd, func(r *report.Report, progress func(float64)) error {
			r.Seed, o.Cores = o.Seed, r.Machine.Cores
			r.Notes = []string{"The published figures are mostly for a whole server. Compare order and shape, not size."}
			for i, c := range claims {
				progress(float64(i) / float64(len(claims)))
				f, err := c.Test(cmd.Context(), o)
				if len(f.Rows) > 0 {
					r.Findings = append(r.Findings, f)
				}
				if f.Busy() && !slices.Contains(r.Warnings, measure.BusyWarning) {
					r.Warnings = append(r.Warnings, measure.BusyWarning)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", c.ID, err)
				}
			}
			return nil
		})
	}
	return cmd
}

// allClaims lists every claim, thread by thread.
func allClaims() []findings.Claim {
	return slices.Concat(smgr.Claims(), slru.Claims(), pool.Claims(), locks.Claims(), reservation.Claims())
}

func chooseClaims(ids []string) (claims []findings.Claim, err error) {
	all := allClaims() // Only claims of one list share measurements.
	if len(ids) == 0 {
		return all, nil
	}
	for i, id := range ids {
		c, err := errtext.Find("finding", id, all, func(c findings.Claim) string { return c.ID })
		if err != nil {
			return nil, err
		}
		if slices.Index(ids, id) == i {
			claims = append(claims, c)
		}
	}
	return claims, nil
}
