package contest

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
)

const latencyPasses = 5

// timeSingly gives each player's row its latency. The players take turns, a pass each.
//
// A row's longest operation is that of its quietest pass. A pause of the table's own, as
// when it doubles, comes in every pass, and a pause of the machine's does not.
func timeSingly[K comparable](c *runner, players []*matrix.Player[K], rows []result) error {
	p99s, longest := make([][]float64, len(players)), make([][]float64, len(players))
	for range latencyPasses {
		for i, player := range players {
			latency, err := player.Latency()
			if err != nil {
				return fmt.Errorf("%v: %w", rows[i], err)
			}
			p99s[i], longest[i] = append(p99s[i], float64(latency.P99)), append(longest[i], float64(latency.Max))
		}
	}
	for i := range rows {
		r := &rows[i]
		r.P99 = measure.NewTiming(p99s[i]...)
		r.Max = measure.NewTiming(max(r.P99.Median, slices.Min(longest[i])))
		if r.Goroutines > runtime.GOMAXPROCS(0) {
			c.note("With more goroutines than cores, the longest operation includes a wait for a core, so the conclusion does not weigh it.")
		} else {
			r.pause = r.Max.Median
		}
	}
	c.note("Single operations are timed in %d passes of their own, each with one reading of the clock. "+
		"The longest is that of the quietest pass.", latencyPasses)
	return nil
}
