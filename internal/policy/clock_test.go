package policy

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

func TestClockIsTheTextbookSweep(t *testing.T) {
	for _, frames := range []int{1, 7, 64} {
		p, hand := newTestPool(NewClock, frames), 0
		var pages, usage []int
		for page := range skewed(4*frames, 5000) {
			want := slices.Index(pages, page)
			switch {
			case want >= 0:
				usage[want] = min(usage[want]+1, 5)
			case len(pages) < frames:
				want, pages, usage = len(pages), append(pages, page), append(usage, 1)
			default:
				for ; usage[hand] > 0; hand = (hand + 1) % frames {
					usage[hand]--
				}
				want, pages[hand], usage[hand], hand = hand, page, 1, (hand+1)%frames
			}
			require.EqualValues(t, want, p.get(page))
		}
	}
}

func usages(p *testPool) (counts []uint32) {
	for i := range p.usage.counts {
		counts = append(counts, p.usage.counts[i].Load())
	}
	return counts
}

func TestClockDoesNotAgeAFrameInUse(t *testing.T) {
	p := full(NewClock, 3)
	p.statuses[0] = InUse
	frame, passed := p.policy.Next(Dirty)
	assert.EqualValues(t, 1, frame)
	assert.Equal(t, 5, passed)
	assert.Equal(t, []uint32{1, 0, 0}, usages(p))
}

func TestClockAgesABankOnlyOnDemand(t *testing.T) {
	p, bank := full(NewClock, 4), []mapping.Slot{0, 1, 2}
	p.getAll([]int{0}, 2)
	assert.EqualValues(t, 1, p.policy.Among(bank, Dirty, Scanned))
	assert.Equal(t, []uint32{3, 1, 1, 1}, usages(p))
	assert.EqualValues(t, 1, p.policy.Among(bank, Dirty, Demanded))
	assert.Equal(t, []uint32{2, 0, 0, 1}, usages(p))
}
