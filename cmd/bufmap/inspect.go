package main

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/spf13/cobra"

	"github.com/bufmap/bufmap/internal/lab/contest"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/trace"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [TRACE]",
		Short: "Count a trace, and give its exact LRU misses at any pool size",
		Long: `Inspect counts a trace's references, pages and relations, and gives the exact
misses of an LRU pool of any size, from one pass. It times nothing, so its
output is repeatable. With no TRACE it reads the built-in one; - is standard
input.`,
		Example: `  bufmap inspect
  bufmap inspect --frames 128,1024 wal.txt.gz
  psql --csv -c 'table pg_buffercache' | bufmap inspect -o json -`,
		Args: oneTrace,
	}
	cmd.Flags().SortFlags = false
	frames := cmd.Flags().IntSlice("frames", nil, "pool `sizes` (default: powers of two up to the trace's pages)")
	out, in := addOutputFlags(cmd, untimedFormats), addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(in.Check(), contest.CheckFrames(*frames)); err != nil {
			return err
		}
		return out.produce(cmd, func(r *report.Report, _ func(float64)) error {
			p, err := trace.Inspect(cmd.Context(), source(cmd, args), in.Options)
			if err != nil {
				return err
			}
			describe(cmd, r, p.Summary)
			for _, n := range *frames {
				r.LRU = append(r.LRU, report.LRU{Frames: n, Misses: p.Misses(n)})
			}
			if r.LRU == nil {
				r.LRU = curve(p, 16, 1)
			}
			r.Curve, r.Conclusions = curve(p, 1, 8), []string{poolAdvice(p)}
			return nil
		})
	}
	return cmd
}

// poolAdvice gives the smallest pool that has most of the hits that any could.
func poolAdvice(p *trace.Profile) string {
	possible := p.References - p.Pages
	if possible == 0 {
		return "No page is used twice, so every reference misses, whatever the pool's size."
	}
	smallest := func(percent int64) int {
		return 1 + sort.Search(int(p.Pages), func(i int) bool { return 100*(p.References-p.Misses(i+1)) >= percent*possible })
	}
	return fmt.Sprintf("Any pool misses each of the %s pages once. Of the other references, LRU hits 90%% with %s frames and all with %s.",
		report.Whole(p.Pages), report.Whole(smallest(90)), report.Whole(smallest(100)))
}
