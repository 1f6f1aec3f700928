package policy

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

func TestUsageCountsStopAtTheirCeiling(t *testing.T) {
	m := Usage{counts: make([]atomic.Uint32, 2), ceiling: 3}
	for want := range uint32(6) {
		assert.Equal(t, min(want, 3), m.counts[0].Load())
		Touch(&m, mapping.Slot(0))
	}
}

func TestHashSpreadsEveryWord(t *testing.T) {
	const buckets, keys = 16, 4096
	for word := range 4 {
		var high, low [buckets]int
		for i := range uint64(keys) {
			var w [4]uint64
			w[word] = i
			h := Hash(key.Words{A: w[0], B: w[1], C: w[2], D: w[3]})
			high[h>>60]++
			low[h%buckets]++
		}
		assert.Greater(t, min(slices.Min(high[:]), slices.Min(low[:])), keys/buckets*3/4, "word %d", word)
	}
}

func TestNextKeepsToTheLimit(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		for _, frames := range []int{1, 2, 100, 1000} {
			p := full(newPolicy, frames)
			for i := range p.statuses {
				p.statuses[i] = InUse
			}
			only := mapping.Slot(frames / 2)
			for status := Clean; status <= InUse; status++ {
				for limit := Clean; limit < InUse; limit++ {
					p.statuses[only] = status
					p.Hit(only)
					want := only
					if status > limit {
						want = mapping.NoSlot
					}
					got, _ := p.policy.Next(limit)
					assert.Equal(t, want, got, "%d frames, status %d, limit %d", frames, status, limit)
				}
			}
		}
	})
}

func TestColdUntilTouched(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		p := full(newPolicy, 256)
		assert.False(t, p.policy.Cold(p.read(1000, Demanded)))
		scanned := p.read(1001, Scanned)
		nominated, _ := p.policy.Next(Dirty)
		for _, frame := range []mapping.Slot{scanned, nominated} {
			assert.True(t, p.policy.Cold(frame))
			p.Hit(frame)
			assert.False(t, p.policy.Cold(frame))
		}
	})
}

func TestAmongTakesTheLeastUsedWithinTheLimit(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		p, bank := full(newPolicy, 64), []mapping.Slot{8, 9, 10, 11}
		p.getAll([]int{8, 9, 11}, 1)
		p.getAll([]int{8, 11}, 2)
		p.statuses[10] = Dirty
		assert.EqualValues(t, 10, p.policy.Among(bank, Dirty, Scanned))
		assert.EqualValues(t, 9, p.policy.Among(bank, Clean, Scanned))
		assert.Equal(t, mapping.NoSlot, p.policy.Among(bank[2:3], Clean, Demanded))
	})
}

func TestNextFollowsResize(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		p, page, before := newPolicy(100, 5000, allClean), 0, 100
		for _, frames := range []int{100, 5000, 70, 1, 2100} {
			p.Resize(frames)
			var highest mapping.Slot
			for range 2 * frames {
				frame, _ := p.Next(WriteFailed)
				highest = max(highest, frame)
				p.Evict(frame, hashOf(-page))
				page++
				p.Admit(frame, hashOf(page), Demanded)
			}
			assert.Less(t, int(highest), frames)
			if frames > before {
				assert.GreaterOrEqual(t, int(highest), before)
			}
			before = frames
		}
	})
}

// exercise makes calls at random, in orders that no pool would.
func exercise(p Policy, maxFrames, calls int, seed uint64) (nominated []mapping.Slot, err error) {
	rng, usage := seeded(), p.Usage()
	for range seed {
		rng.Uint64()
	}
	for range calls {
		frame, hash, origin := mapping.Slot(rng.IntN(maxFrames)), hashOf(rng.IntN(3*maxFrames)), Origin(rng.IntN(3))
		switch op := rng.IntN(100); {
		case op < 30:
			Touch(&usage, frame)
		case op < 55:
			p.Admit(frame, hash, origin)
		case op < 65:
			p.Evict(frame, hash)
		case op < 68:
			p.Forget(frame)
		case op < 72:
			p.Cold(frame)
			p.Heat(frame)
		case op < 73:
			p.Move(frame, mapping.Slot(rng.IntN(maxFrames)))
		case op < 79:
			if got := p.Among([]mapping.Slot{frame}, Clean, origin); got != frame {
				return nil, fmt.Errorf("got %d from a bank of frame %d", got, frame)
			}
		case op < 80:
			p.Resize(int(frame) + 1)
		default:
			frame, _ = p.Next(Status(rng.IntN(3)))
			nominated = append(nominated, frame)
		}
	}
	return nominated, nil
}

func TestAnyCallsGiveTheSameAnswersTwice(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		for _, frames := range []int{1, 2, 17, 300, 5000} {
			first, err := exercise(newPolicy(frames, frames, allClean), frames, 3000, 0)
			require.NoError(t, err)
			second, _ := exercise(newPolicy(frames, frames, allClean), frames, 3000, 0)
			assert.Equal(t, first, second)
			assert.Less(t, int(slices.Max(first)), frames)
		}
	})
}

func TestConcurrentCalls(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		const frames = 1000
		p := newPolicy(frames, frames, allClean)
		shared := p.NewBatch()
		var wg sync.WaitGroup
		for seed, way := range []Policy{p, through(p, p.NewBatch()), through(p, shared), through(p, shared)} {
			wg.Go(func() {
				_, err := exercise(way, frames, 2000, uint64(seed))
				assert.NoError(t, err)
			})
		}
		wg.Wait()
	})
}

// The pool is ten times too small for these uniform reads.
func BenchmarkMiss(b *testing.B) {
	for _, frames := range []int{64, 1024, 16384, 1 << 20} {
		for i, newPolicy := range []Constructor{NewClock, NewAdaptive} {
			b.Run(fmt.Sprintf("impl=%s/frames=%d", []string{"clock", "adaptive"}[i], frames), func(b *testing.B) {
				s, rng := NewSimulator(newPolicy, frames), seeded()
				miss := func() {
					s.Miss(hashOf(rng.IntN(10*frames)), Demanded, nil)
					if rng.IntN(9) == 0 {
						s.Hit(mapping.Slot(rng.IntN(frames)))
					}
				}
				for range 2*frames + 50_000 {
					miss()
				}
				for b.Loop() {
					miss()
				}
			})
		}
	}
}
