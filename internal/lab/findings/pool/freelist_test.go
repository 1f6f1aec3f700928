package pool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestFreelist(t *testing.T) {
	first := findingstest.Smoke(t, freelist).Rows[0]
	assert.Equal(t, "swept_per_miss", first.Counts[1].Key)
	assert.GreaterOrEqual(t, first.Counts[1].Value, 1.0, "without the writer every miss sweeps")
}

func TestTheWriterSparesMissesTheSweep(t *testing.T) {
	for _, hasWriter := range []bool{false, true} {
		r, err := newFreelistRig("", 1, hasWriter)
		require.NoError(t, err)
		t.Cleanup(r.close)
		var counts fetchCounts
		for n := range uint32(freelistFrames) {
			r.table.Unpin(r.fetch(freelistFrames+n, &counts))
			if r.writer.Wait(); n == 0 { // The first miss finds the pool full, and wakes the writer.
				counts = fetchCounts{}
			}
		}
		assert.Equal(t, freelistFrames-1, counts.misses)
		assert.Equal(t, hasWriter, counts.swept == 0)
	}
}

// Each read checks its page.
func TestReadsBesideTheWriterLoseNoFrame(t *testing.T) {
	r, err := newFreelistRig("", 1, true)
	require.NoError(t, err)
	defer r.close()
	_, err = r.entrant(8).Run(16_000)
	require.NoError(t, err)
	r.writer.Wait()
	assert.Equal(t, 16_000, r.counts.hits+r.counts.misses)
	empty := 0
	for i := range r.table.All() {
		if r.table.All()[i].State().IsEmpty() {
			empty++
		}
	}
	assert.Equal(t, freelistFrames, r.mapper.Len()+empty)
}

func TestFreelistVerdict(t *testing.T) {
	gain := freelistPair{off: freelistResult{findingstest.Steady(129), 3}, on: freelistResult{findingstest.Steady(100), 0.1}}
	loss, tie, idle := gain, gain, gain
	loss.on.time, tie.on.time, idle.on.sweptPerMiss = findingstest.Steady(150), findingstest.Noisy(125), 2.9
	const yes, no, open, more = report.Reproduced, report.NotReproduced, report.Inconclusive, report.NeedsMoreCores
	for name, c := range map[string]struct {
		cores   int
		results freelistResults
		want    []report.Verdict
	}{
		"as published":                    {8, freelistResults{gain, gain}, []report.Verdict{yes, yes}},
		"the writer slows the reads":      {8, freelistResults{gain, loss}, []report.Verdict{no, yes}},
		"a tie":                           {8, freelistResults{gain, tie}, []report.Verdict{open, yes}},
		"it spares no sweeping":           {8, freelistResults{idle, gain}, []report.Verdict{yes, no}},
		"two cores prove nothing":         {2, freelistResults{gain, gain}, []report.Verdict{more, yes}},
		"but they can count the sweeping": {2, freelistResults{idle, loss}, []report.Verdict{more, no}},
	} {
		assert.Equal(t, c.want, findingstest.Verdicts(judgeFreelist(findings.Machine{Cores: c.cores}, c.results)), name)
	}
}
