package smgr_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/smgr"
)

// A step is one call on a relation, with what it makes of the relation's pages.
// Those are one fill each, and nil if the relation does not exist.
type step struct {
	name string
	run  func() error
	want []byte
	// Success makes the whole of want durable, or only its length.
	durable, cuts bool
}

func randomStep(r *rig, rng *rand.Rand, relation uint32, now []byte) step {
	h, size := r.handle(relation), len(now)
	padded := func(n int) []byte { return append(append([]byte{}, now...), make([]byte, max(n-size, 0))...) }
	switch n := rng.IntN(20); {
	case n < 9:
		block, fill := rng.IntN(min(size+2*segmentPages, 5*segmentPages)), byte(1+rng.IntN(255))
		count := 1 + rng.IntN(2)*rng.IntN(segmentPages+2)
		want, pages := padded(block+count), make([][]byte, count)
		for i := range pages {
			want[block+i], pages[i] = fill, pageOf(fill)
		}
		return step{name: fmt.Sprint("write ", count, " at ", block), want: want, run: func() error {
			return r.WritePages(r.t.Context(), tag(relation, uint32(block)), pages)
		}}
	case n < 11:
		pages := rng.IntN(segmentPages + 3)
		return step{name: fmt.Sprint("extend by ", pages), want: padded(size + pages), run: func() error {
			_, err := h.Extend(smgr.MainFork, uint32(pages))
			return err
		}}
	case n < 15 && now != nil:
		pages := rng.IntN(size + 1)
		return step{name: fmt.Sprint("truncate to ", pages), want: now[:pages], cuts: true, run: func() error {
			return h.Truncate(smgr.MainFork, uint32(pages))
		}}
	case n < 16:
		return step{name: "remove", run: h.Remove, durable: true}
	case n < 17:
		return step{name: "close", want: now, run: h.Close}
	}
	return step{name: "sync", want: now, durable: true, run: func() error { return r.Sync(r.t.Context()) }}
}

// A failed call may have got part of the way, but loses no page that it was not
// asked to change, invents none, and leaves the store working.
func TestRandomCallsWithFaults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		r, rng := newRig(t, smgr.Config{MaxOpenFiles: 1 + int(seed)}), rand.New(rand.NewPCG(seed, 0))
		var now []byte
		for i := range 100 {
			s := randomStep(r, rng, 1, now)
			r.setHook(func(c disk.Call) error {
				if c.Op == disk.OpSync || c.Op == disk.OpSyncDir || rng.IntN(6) > 0 {
					return nil
				}
				return errInjected
			})
			err := s.run()
			r.setHook(nil)
			got, where := r.contents(1), fmt.Sprintf("seed %d, step %d: %s on %v", seed, i, s.name, now)
			if err == nil {
				require.Equal(t, s.want, got, where)
			} else {
				require.ErrorIs(t, err, errInjected, where)
				require.GreaterOrEqual(t, len(got), min(len(now), len(s.want)), where)
				require.LessOrEqual(t, len(got), max(len(now), len(s.want)), where)
				require.True(t, possible(got, [][]byte{now, s.want}), "%s gave %v", where, got)
			}
			now = got
		}
		require.Equal(t, now, r.reopened().contents(1))
	}
}

func TestConcurrentCallsStayUnderTheBound(t *testing.T) {
	t.Parallel()
	const workers, limit, shared, rounds = 6, 3, 100, 25
	r := newRig(t, smgr.Config{MaxOpenFiles: limit})
	r.fill(shared, 1)
	require.NoError(t, r.CloseAll())
	var open atomic.Int32
	r.setHook(func(c disk.Call) error {
		switch c.Op {
		case disk.OpOpen, disk.OpCreate:
			assert.LessOrEqual(t, open.Add(1), int32(limit))
		case disk.OpSyncDir:
			assert.Less(t, open.Load(), int32(limit))
		case disk.OpClose:
			open.Add(-1)
		}
		return nil
	})

	finals, blocks := make([][]byte, workers), make([][]uint32, workers)
	var wg sync.WaitGroup
	for w := range uint32(workers) {
		wg.Go(func() {
			rng, h, page := rand.New(rand.NewPCG(uint64(w), 0)), r.handle(shared), pageOf(0)
			for round := range rounds {
				s := randomStep(r, rng, w, finals[w])
				finals[w] = s.want
				block, err := h.Extend(smgr.MainFork, 1)
				blocks[w] = append(blocks[w], block)
				assert.NoError(t, errors.Join(err, s.run(),
					r.WritePage(t.Context(), tag(shared, block), pageOf(byte(block))),
					r.ReadPage(t.Context(), tag(shared, block), page)))
				assert.Equal(t, pageOf(byte(block)), page)
				if round == 4*int(w) {
					assert.NoError(t, r.CloseAll())
				}
			}
		})
	}
	wg.Wait()
	r = r.reopened()
	require.Zero(t, open.Load())
	for w, want := range finals {
		require.Equal(t, want, r.contents(uint32(w)))
	}
	all := slices.Sorted(slices.Values(slices.Concat(blocks...)))
	require.Len(t, slices.Compact(all), workers*rounds, "each extension has a block of its own")
	require.Len(t, r.contents(shared), 1+workers*rounds)
}
