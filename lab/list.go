package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/mapping"
)

func listCommand(own matrix.Additions) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list",
		Short:             "List the strategies, hashes, workloads, trace formats and findings",
		Example:           "  bufmap list\n  bufmap list -o json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	out := addOutputFlags(cmd, untimedFormats)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return out.produce(cmd, func(r *report.Report, _ func(float64)) error {
			r.Lists = []report.List{
				{Key: "strategies", Title: "Strategies (--strategy; build with -tags bufmap_NAME)", Items: strategyItems(own.Strategies)},
				{Key: "hashes", Title: "Hashes (--hash)", Items: hashItems(own.Hashes)},
				{Key: "workloads", Title: "Workloads (--workload)", Items: workloadItems()},
				{Key: "policies", Title: "Policies (--policy)", Items: policyItems(replay.Policies())},
				{Key: "formats", Title: "Trace formats (--format)", Items: formatItems()},
				{Key: "findings", Title: "Findings", Items: findingItems()},
			}
			if params := paramItems(own.Strategies); params != nil {
				r.Lists = slices.Insert(r.Lists, 1, report.List{Key: "params", Title: "Settings (--param NAME=A,B)", Items: params})
			}
			return nil
		})
	}
	return cmd
}

func item(name, about string) report.Item { return report.Item{Name: name, About: about} }

func strategyItems(own []matrix.OutsideStrategy) []report.Item {
	items := itemsOf(matrix.WithBaseline[mapping.Tag](), func(s matrix.Strategy[mapping.Tag]) report.Item { return item(s.Name, s.About) })
	for _, o := range own {
		about := "this program's own, with no build tag; --key " + strings.Join(o.Keys(), ", ")
		if len(o.Defaults) > 0 {
			about += "; --param " + strings.Join(o.Settings(), ", ")
		}
		items = append(items, item(o.Name, about))
	}
	return items
}

func paramItems(own []matrix.OutsideStrategy) (items []report.Item) {
	for _, o := range own {
		for _, name := range o.Settings() {
			items = append(items, item(name, fmt.Sprintf("a setting of %s (default %v)", o.Name, o.Defaults[name])))
		}
	}
	return items
}

func hashItems(own []matrix.OutsideHash) []report.Item {
	items := itemsOf(matrix.Hashes[mapping.Tag](), func(h matrix.Hash[mapping.Tag]) report.Item { return item(h.Name, h.About) })
	for _, o := range own {
		items = append(items, item(o.Name, "this program's own; --key "+strings.Join(o.Keys(), ", ")))
	}
	return items
}

func workloadItems() []report.Item {
	return itemsOf(matrix.Workloads(), func(w matrix.Workload) report.Item { return item(w.Name, w.About) })
}

func policyItems(policies []replay.Policy) []report.Item {
	return itemsOf(policies, func(p replay.Policy) report.Item { return item(p.Name, p.About) })
}

func formatItems() []report.Item {
	return itemsOf(trace.Formats(), func(f trace.Format) report.Item { return item(f.Name, f.About) })
}

func findingItems() []report.Item {
	return itemsOf(allClaims(), func(c findings.Claim) report.Item {
		firstSentence, _, _ := strings.Cut(c.Text, ". ")
		return item(c.ID, strings.TrimSuffix(firstSentence, "."))
	})
}
