package matrix

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/mapping"
)

// keepsItsWord plays every workload's script on a plain map. Each expected result
// must come true, and a loop must end where it began.
func keepsItsWord[K Key](t *testing.T, shape Shape) {
	workloads := Workloads()
	for _, w := range Workloads() {
		if w.space != nil || w.Name == "hot" { // These have keys of their own.
			w.Mix, w.Skew = Mix{60, 25, 15}, 0.8
			workloads = append(workloads, w)
		}
	}
	for _, w := range append(workloads, Workload{Mix: Mix{0, 50, 50}}, Workload{Mix: Mix{99.9999, 0, 0.0001}}) {
		name := fmt.Sprintf("%+v, %s, %+v", w, KeyName[K](), shape)
		s, model := Generate[K](w, shape), make(builtin[K])
		p := &Player[K]{table: model}
		_, err := p.play(s.Preload)
		require.NoError(t, err, name)
		start := maps.Clone(model)
		require.Len(t, s.Parts, shape.Goroutines, name)
		for _, part := range s.Parts {
			_, err := p.play(part)
			require.NoError(t, err, name)
			if s.Ending == Loop {
				require.NotEmpty(t, part, name)
				require.True(t, maps.Equal(start, model), name)
			}
		}
		require.Len(t, model, shape.Entries, name)
	}
}

func TestScriptsKeepTheirWord(t *testing.T) {
	if invariants.Race {
		t.Skip("it has one goroutine and millions of operations")
	}
	keepsItsWord[mapping.Tag](t, Shape{Entries: 4500, Goroutines: 3, Seed: 1})
	keepsItsWord[mapping.RelFileBackend](t, Shape{Entries: 2033, Goroutines: 1, Seed: 2})
	keepsItsWord[uint64](t, Shape{Entries: 4500, Goroutines: 1, Seed: 3})
	keepsItsWord[uint64](t, Shape{Entries: 1, Goroutines: 4, Seed: 4})
}

func script(t *testing.T, workload string, shape Shape) *Script[uint64] {
	w, err := FindWorkload(workload)
	require.NoError(t, err)
	return Generate[uint64](w, shape)
}

func TestWorkloadsAreWhatTheySay(t *testing.T) {
	shape := Shape{Entries: 1000, Goroutines: 1, Seed: 1}
	census := func(workload string) (lookups float64, byKey map[uint64]int) {
		ops, byKey := script(t, workload, shape).Parts[0], make(map[uint64]int)
		for _, op := range ops {
			if op.Verb == Lookup {
				lookups += 1 / float64(len(ops))
				byKey[op.Key]++
			}
		}
		return lookups, byKey
	}
	share, _ := census("mixed")
	assert.InDelta(t, 0.9, share, 0.001)
	_, hot := census("hot")
	assert.Len(t, hot, 4)
	_, uniform := census("hit")
	assert.Len(t, uniform, 1000)
	_, skewed := census("zipf")
	most := 0
	for _, n := range skewed {
		most = max(most, n)
	}
	assert.InDelta(t, 0.137, float64(most)/float64(shape.Ops()), 0.01, "1 over the sum of 1/k^1.01")
}

func TestAMixHasItsShares(t *testing.T) {
	for _, want := range []Mix{{80, 15, 5}, {50, 0, 50}, {0, 30, 70}, {0.5, 99.5, 0}, {0, 0, 100}} {
		var got Mix
		for _, part := range Generate[uint64](Workload{Mix: want}, Shape{Entries: 1000, Goroutines: 3, Seed: 1}).Parts {
			for _, op := range part {
				share := &got.Hits
				if op.Verb != Lookup {
					share = &got.Churn
				} else if op.Slot == mapping.NoSlot {
					share = &got.Misses
				}
				*share += 100 / float64(3*len(part))
			}
		}
		assert.InDeltaSlice(t, []float64{want.Hits, want.Misses, want.Churn}, []float64{got.Hits, got.Misses, got.Churn}, 0.01)
	}
}

func TestRanksFollowZipfsLaw(t *testing.T) {
	const ranks, draws = 20, 50_000
	for _, skew := range []float64{1e-9, 0.5, 1 - 1e-12, 1, 1.2, 3, MaxSkew} {
		next, counts, sum := zipf(rand.New(rand.NewPCG(1, 2)), ranks, skew), map[int]float64{}, 0.0
		for range draws {
			counts[next()]++
		}
		for rank := 1.0; rank <= ranks; rank++ {
			sum += math.Pow(rank, -skew)
		}
		for rank := 1; rank <= ranks; rank++ {
			want := draws * math.Pow(float64(rank), -skew) / sum
			assert.InDelta(t, want, counts[rank], 1+4*math.Sqrt(want), "rank %d at skew %v", rank, skew)
			delete(counts, rank)
		}
		assert.Empty(t, counts)
	}
}

func TestASplitKeepsEachKeysOperationsTogetherAndInOrder(t *testing.T) {
	whole := Generate[uint64](Workload{Mix: Mix{60, 10, 30}, Skew: 0.5}, Shape{Entries: 1000, Goroutines: 1, Seed: 1})
	whole.Parts[0] = whole.Parts[0][:8000]
	byKey := func(ops []Op[uint64]) map[uint64][]Op[uint64] {
		grouped := map[uint64][]Op[uint64]{}
		for _, op := range ops {
			grouped[op.Key] = append(grouped[op.Key], op)
		}
		return grouped
	}
	got := map[uint64][]Op[uint64]{}
	for _, part := range whole.Split(4).Parts {
		assert.InEpsilon(t, 2000, len(part), 0.05)
		maps.Copy(got, byKey(part))
	}
	assert.Equal(t, byKey(whole.Parts[0]), got)
}

func TestASeedFixesTheKeys(t *testing.T) {
	first := Keys[uint64](50, 1)
	assert.Equal(t, first, Keys[uint64](50, 1))
	assert.NotEqual(t, first, Keys[uint64](50, 2))
}

func player(t *testing.T, strategy string, s *Script[uint64]) *Player[uint64] {
	st, err := FindStrategy[uint64](strategy)
	require.NoError(t, err)
	p, err := NewPlayer(t.Context(), Cell[uint64]{Strategy: st, Params: Params[uint64]{Seed: 1}, Script: s, Patient: true})
	require.NoError(t, err)
	return p
}

func TestGoroutinesPlayTogetherRoundAndRound(t *testing.T) {
	for _, workload := range []string{"mixed", "grow"} {
		s := script(t, workload, Shape{Entries: 500, Goroutines: 3, Seed: 1})
		for _, strategy := range []string{"optimistic", "banked"} {
			c := player(t, strategy, s).Contestant(strategy)
			for _, n := range []int{1, 3*len(s.Parts[0]) - 7, 100} {
				done, err := c.Run(n)
				require.NoError(t, err)
				assert.GreaterOrEqual(t, done, n)
			}
		}
	}
}

func TestTheCensusCountsRefusalsAndWeighsForeignTables(t *testing.T) {
	s := script(t, "hit", Shape{Entries: 16384, Goroutines: 1, Seed: 1})
	p := player(t, "banked", s)
	assert.Equal(t, p.Refused, p.Misses)
	assert.InDelta(t, 0.099, float64(p.Refused)/float64(p.Lookups), 0.015, "what a Poisson count of mean 16 has above 16")

	p = player(t, BaselineName, s)
	assert.Zero(t, p.Misses)
	assert.Nil(t, p.Stats)
	assert.InDelta(t, 35, p.BytesPerEntry, 20)
}

type forgetful struct{ builtin[uint64] }

func (forgetful) Lookup(uint64) (mapping.Slot, bool) { return mapping.NoSlot, false }

func TestAWrongResultIsAnError(t *testing.T) {
	broken := Strategy[uint64]{Make: func(Params[uint64]) (mapping.Mapper[uint64], error) { return forgetful{builtin[uint64]{}}, nil }}
	_, err := NewPlayer(t.Context(), Cell[uint64]{Strategy: broken, Script: script(t, "hit", Shape{10, 1, 1})})
	assert.ErrorContains(t, err, "wrong result for key")
}

// dawdling takes a set time over each lookup, on synctest's clock.
type dawdling struct {
	builtin[uint64]
	each time.Duration
}

func (d dawdling) Lookup(k uint64) (mapping.Slot, bool) {
	time.Sleep(d.each)
	return d.builtin.Lookup(k)
}

func TestASlowTableIsGivenUpOnUnlessWaitedFor(t *testing.T) {
	s := script(t, "hit", Shape{10, 1, 1})
	s.Parts[0] = s.Parts[0][:16384]
	synctest.Test(t, func(t *testing.T) {
		try := func(ctx context.Context, each time.Duration, patient bool) error {
			slow := Strategy[uint64]{Make: func(Params[uint64]) (mapping.Mapper[uint64], error) { return dawdling{builtin[uint64]{}, each}, nil }}
			_, err := NewPlayer(ctx, Cell[uint64]{Strategy: slow, Script: s, Patient: patient})
			return err
		}
		assert.ErrorIs(t, try(t.Context(), time.Millisecond, false), ErrTooSlow)
		assert.NoError(t, try(t.Context(), time.Millisecond, true))
		assert.NoError(t, try(t.Context(), time.Microsecond, false))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, try(ctx, time.Millisecond, true), context.DeadlineExceeded)
	})
}
