package sizing

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/trace"
)

// BenchmarkInspect plays every policy at eight sizes, from a two-thousandth of the pages
// to a half. The references are skewed, and there are five for each page.
func BenchmarkInspect(b *testing.B) {
	for _, references := range []int{1_000_000, 10_000_000} {
		b.Run("references="+strconv.Itoa(references), func(b *testing.B) {
			var text []byte
			random, pages := rand.New(rand.NewPCG(1, 1)), references/5
			for range references {
				text = append(strconv.AppendInt(text, int64(math.Pow(random.Float64(), 4)*float64(pages)), 10), '\n')
			}
			plan := Plan{Policies: []string{AllPolicies}}
			for _, part := range []int{2048, 512, 128, 32, 16, 8, 4, 2} {
				require.NoError(b, plan.Sizes.Set(strconv.Itoa(pages/part)))
			}
			for b.Loop() {
				source := trace.Source{Path: "-", Stdin: bytes.NewReader(text)}
				require.NoError(b, plan.Run(b.Context(), source, trace.Options{}, new(report.Report)))
			}
		})
	}
}
