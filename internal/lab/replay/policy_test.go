package replay

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/mapping"
)

func misses(t *testing.T, tr *Trace, policy string, frames int) int64 {
	t.Helper()
	n, err := Count{Policy: named(policy), Frames: frames}.Misses(t.Context(), tr)
	require.NoError(t, err)
	return n
}

// A builder numbers pages in order of first use, as the readers do.
type builder struct {
	trace.Trace
	pages map[mapping.Tag]uint32
}

func (b *builder) add(kind trace.Kind, relation, block uint32) {
	tag := mapping.Tag{RelFile: mapping.RelFile{Relation: relation}, Block: block}
	if _, seen := b.pages[tag]; !seen {
		if kind == trace.Drop {
			return
		}
		if b.pages == nil {
			b.pages = map[mapping.Tag]uint32{}
		}
		b.pages[tag], b.Tags = uint32(len(b.Tags)), append(b.Tags, tag)
	}
	b.Refs, b.Kinds = append(b.Refs, b.pages[tag]), append(b.Kinds, kind)
}

// mixedTrace has every kind of event, and mostly reads.
func mixedTrace(seed uint64, events int, pages uint32) *Trace {
	var b builder
	random := rand.New(rand.NewPCG(seed, 0))
	for len(b.Refs) < events {
		kind := trace.Read
		if random.IntN(2) == 0 {
			kind = trace.Kind(random.IntN(int(trace.Drop) + 1))
		}
		b.add(kind, 1, random.Uint32N(1+random.Uint32N(pages)))
	}
	return Prepare(&b.Trace)
}

func TestTheLRUCurveIsThatOfASimulatedPool(t *testing.T) {
	for _, pages := range []uint32{3, 70, 900} {
		tr := mixedTrace(uint64(pages), 20_000, pages)
		profile := tr.ProfileFrom(5000)
		for _, frames := range []int{1, 2, 10, 64, 500, 1000} {
			got, err := Count{Policy: named(LRU), Frames: frames, From: 5000}.Misses(t.Context(), tr)
			require.NoError(t, err)
			assert.Equal(t, profile.Misses(frames), got, "%d pages, %d frames", pages, frames)
		}
	}
}

// fewestMisses tries every choice of victim.
func fewestMisses(tr *Trace, at int, held []uint32, frames int) int64 {
	if at == len(tr.Refs) {
		return 0
	}
	page, kind := tr.Refs[at], tr.Kind(at)
	i := slices.Index(held, page)
	if kind == trace.Drop && i >= 0 {
		held = slices.Delete(slices.Clone(held), i, i+1)
	}
	if kind == trace.Drop || i >= 0 {
		return fewestMisses(tr, at+1, held, frames)
	}
	var cost int64
	if kind.CanMiss() {
		cost = 1
	}
	if len(held) < frames {
		return cost + fewestMisses(tr, at+1, append(slices.Clone(held), page), frames)
	}
	var outcomes []int64
	for victim := range held {
		outcomes = append(outcomes, fewestMisses(tr, at+1, slices.Replace(slices.Clone(held), victim, victim+1, page), frames))
	}
	return cost + slices.Min(outcomes)
}

func TestOptimalIsTheLeastOfAllChoices(t *testing.T) {
	for seed := range uint64(200) {
		tr, frames := mixedTrace(seed, 16, 8), 1+int(seed%3)
		require.Equal(t, fewestMisses(tr, 0, nil, frames), misses(t, tr, Optimal, frames), seed)
	}
}

func TestNoPolicyBeatsOptimalAtAnySize(t *testing.T) {
	tr := mixedTrace(1, 10_000, 300)
	for _, frames := range []int{1, 2, 7, 9, 64, 200, 1 << 30} {
		least := misses(t, tr, Optimal, frames)
		for _, p := range Practical() {
			assert.GreaterOrEqual(t, misses(t, tr, p.Name, frames), least, "%s, %d frames", p.Name, frames)
		}
	}
}

func TestS3FIFOKeepsWhatIsReusedThroughAFlood(t *testing.T) {
	var b builder
	for block := range uint32(200) {
		b.add(trace.Read, 2, block)
	}
	for round := range uint32(20) {
		for block := range uint32(50) {
			b.add(trace.Read, 1, block)
		}
		for block := range min(round, 1) * 500 {
			b.add(trace.Read, 3, round*500+block)
		}
	}
	tr := Prepare(&b.Trace)
	assert.EqualValues(t, len(tr.Tags)+18*50, misses(t, tr, LRU, 100))
	assert.Less(t, misses(t, tr, "s3fifo", 100), int64(len(tr.Tags)+18*50/4), "most hot pages return as ghosts, and then stay")
}

func TestACountCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	played := 0
	_, err := Count{Policy: named(LRU), Frames: 8, Played: func(n int) { played += n; cancel() }}.Misses(ctx, randomTrace(3*stride))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, stride, played)
}
