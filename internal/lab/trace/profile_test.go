package trace

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func profile(ctx context.Context, s Source, o Options) (*Profile, error) {
	r, err := Open(ctx, s, o)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Profile()
}

// simulateLRU counts the misses of one pool, the slow and obvious way.
func simulateLRU(refs []uint32, frames int) (misses int64) {
	var pool []uint32 // the most recent last
	for _, page := range refs {
		if i := slices.Index(pool, page); i >= 0 {
			pool = slices.Delete(pool, i, i+1)
		} else {
			misses++
		}
		if pool = append(pool, page); len(pool) > frames {
			pool = pool[1:]
		}
	}
	return misses
}

func TestMissesMatchASimulatedPool(t *testing.T) {
	// Enough references for several renumberings, with page counts on both
	// sides of a word of the bitmap and of its first size.
	const references = 4 * spareWords * wordBits
	for _, most := range []uint32{1, 2, 63, 64, 65, 500, 5000} {
		random := rand.New(rand.NewPCG(uint64(most), 0))
		trace := &Trace{Summary: Summary{References: references}}
		pages := uint32(0)
		for range references {
			page := random.Uint32N(random.Uint32N(pages+1) + 1)
			if pages < most && (page == pages || random.IntN(2) == 0) {
				page = pages
				pages++
			}
			trace.Refs = append(trace.Refs, min(page, pages-1))
		}
		require.Equal(t, most, pages)
		p := trace.Profile()
		for _, frames := range []int{0, 1, 2, 63, 64, 499, int(min(most, 1000))} {
			assert.Equal(t, simulateLRU(trace.Refs, frames), p.Misses(frames), "%d pages, %d frames", most, frames)
		}
		assert.EqualValues(t, most, p.Misses(1<<30))
		assert.EqualValues(t, references, p.Misses(-1))
	}
}

func TestALoopMissesUntilItFits(t *testing.T) {
	p, err := profile(t.Context(), stdin(strings.Repeat("0 10000 0 0\n", 5)), Options{})
	require.NoError(t, err)
	assert.EqualValues(t, 50_000, p.Misses(9999))
	assert.EqualValues(t, 10_000, p.Misses(10_000))
}

func TestInspectAllocatesForPagesAndNotForReferences(t *testing.T) {
	allocated := func(references int64) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := profile(t.Context(), Source{Path: "-", Stdin: &endless{text: strings.Repeat("0 1000 0 0\n", 200)}}, Options{First: references})
		require.NoError(t, err)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	const few, many = 10_000, 500_000
	assert.Less(t, allocated(many), allocated(few)+many/4)
}
