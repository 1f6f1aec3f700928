package locks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/optimistic"
)

func TestLookupCache(t *testing.T) {
	inTurn := findingstest.Smoke(t, lookupCache).Rows
	assert.InDelta(t, 1, inTurn[0].Counts[0].Value, 0, "no cache")
	assert.Greater(t, inTurn[1].Counts[0].Value, 0.9, "a cache of one")
	assert.Less(t, inTurn[2].Counts[0].Value, 0.1, "a cache of four")
}

func TestLookupCacheChecksTheFrame(t *testing.T) {
	table, err := optimistic.New(optimistic.Config[mapping.Tag]{})
	require.NoError(t, err)
	frames := newLookupCacheFrames(table)
	b := &newLookupCacheBackends(table, frames, lookupCacheSize, 1)[0]
	page := frames[7].tag
	b.pin(&page).unpin()
	b.pin(&page).unpin()
	assert.Equal(t, 1, b.passed)

	// The same block of another relation takes the frame.
	frames[7].tag.Relation++
	table.Delete(page)
	assert.Nil(t, b.pin(&page))

	frames[9].tag = page
	table.Insert(page, 9)
	assert.Same(t, &frames[9], b.pin(&page))
	assert.Zero(t, frames[7].pins.Load())
}

func TestLookupCacheVerdict(t *testing.T) {
	proposed := lookupCacheResults{
		locked: findingstest.Steady(30), lockedFour: findingstest.Steady(10), lockFree: findingstest.Steady(12), lockFreeFour: findingstest.Steady(10),
		passedByOne: 1, passedByFour: 0.004,
	}
	judge := func(r lookupCacheResults) findings.Judgement {
		return judgeLookupCache(findings.Machine{Cores: 32}, r, r, r)
	}
	assert.Equal(t, report.Reproduced, judge(proposed).Verdict())
	assert.Contains(t, judge(proposed).Reason, "3.00x as fast on heap and index pages")
	assert.Equal(t, []report.Verdict{report.Reproduced, report.Reproduced, report.NeedsMoreCores},
		findingstest.Verdicts(judgeLookupCache(findings.Machine{Cores: 2}, proposed, proposed, proposed)))

	for name, spoil := range map[string]func(*lookupCacheResults){
		"one entry is enough": func(r *lookupCacheResults) { r.passedByOne = 0.2 },
		"four are too few":    func(r *lookupCacheResults) { r.passedByFour = 0.5 },
		"the table is faster": func(r *lookupCacheResults) { r.lockedFour = findingstest.Steady(40) },
	} {
		results := proposed
		spoil(&results)
		assert.Equal(t, report.NotReproduced, judge(results).Verdict(), name)
	}
	proposed.lockedFour = findingstest.Noisy(29)
	assert.Equal(t, report.Inconclusive, judge(proposed).Verdict())
}
