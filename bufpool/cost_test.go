package bufpool

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// These tests count work. benchmarks/peers times it.

func TestFlushLooksOnlyAtWhatChanged(t *testing.T) {
	const size = 4096
	r := newRig(t, sized(size))
	for k := range uint64(size) {
		r.write(k, 1)
	}
	r.flush()
	assert.Empty(t, listedPages(r.Pool))

	unchanged := r.pin(99)
	unchanged.Lock()
	for k := range uint64(10) {
		r.write(400*k, 2)
	}
	assert.Len(t, listedPages(r.Pool), 11)
	assert.Len(t, r.dirtyPages(&keyRange[uint64]{first: 2000, last: 2400}), 2)
	unchanged.Unlock()
	unchanged.Release()
	require.NoError(t, r.FlushBefore(t.Context(), 3))
	assert.Empty(t, listedPages(r.Pool))
}

func TestCallsThatFindNothingToDoAllocateLittle(t *testing.T) {
	const size = 2000
	p, ctx := newNullPool(t, Config[int]{Frames: size, PageSize: 8}), t.Context()
	for k := range size {
		require.NoError(t, touch(ctx, p, k))
	}
	assert.Less(t, testing.AllocsPerRun(3, func() { _ = p.DropFunc(ctx, func(int) bool { return false }) }), 5.0)
	next := size
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		next++
		_ = p.View(ctx, next, func([]byte) error { return nil })
	}), "a miss")
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		sum := byte(0)
		p.TryView(next, func(page []byte) { sum += page[0] })
		p.TryView(-1, func(page []byte) { sum += page[0] })
	}))
}

func TestPrefetchBacklogIsBounded(t *testing.T) {
	const size = 64
	c := sized(size)
	c.Concurrency = 1
	schedule(t, c, func(t *testing.T, r *rig) {
		r.stall(inRead, 1<<30)
		r.Prefetch(t.Context(), 1<<30)
		for k := range uint64(2000) {
			r.Prefetch(t.Context(), k)
			r.read(k)
		}
		assert.Less(t, max(r.prefetcher.backlog.Len(), r.prefetcher.byAge.Len()), 2*size)
	})
}

// A countingPolicy counts the frames that its hand passes.
type countingPolicy struct {
	policy.Policy
	passed *int
}

func (p countingPolicy) Next(limit policy.Status) (mapping.Slot, int) {
	frame, passed := p.Policy.Next(limit)
	*p.passed += passed
	return frame, passed
}

func TestPrefetchDoesNotSearchAPoolOfDirtyPages(t *testing.T) {
	const size = 1 << 15
	for _, kind := range []Policy{Adaptive, Clock} {
		p, passed := newNullPool(t, Config[uint64]{Frames: size, PageSize: testPageSize, Policy: kind, NoBackgroundWriter: true}), 0
		for k := range uint64(size) {
			create(t, p, k, 1)
		}
		p.policy = countingPolicy{p.policy, &passed}
		p.Prefetch(context.WithoutCancel(t.Context()), keysFrom(size, 8)...)
		assert.LessOrEqual(t, passed, 4096)
	}
}
