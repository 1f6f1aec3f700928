package bufpool

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
	"github.com/bufmap/bufmap/mapping/optimistic"
)

// A rig is a pool whose store, log and mapper a test can stall and break.
type rig struct {
	*Pool[uint64]
	t     *testing.T
	store *memStore

	mu     sync.Mutex
	stalls map[point]*stall
	faults map[point]error
}

// A point is a step for one key.
type point struct {
	at  step
	key uint64
}

// schedule runs a test in a bubble, where synctest.Wait returns once every other
// goroutine is stalled or waiting, and where a deadlock fails the test.
func schedule(t *testing.T, c Config[uint64], test func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, c)) })
}

// sized configures a pool without a background writer.
func sized(n int) Config[uint64] { return Config[uint64]{Frames: n, NoBackgroundWriter: true} }

// inRuns is c with the rig's store for its Runs too.
func inRuns(c Config[uint64]) Config[uint64] {
	c.Runs = new(memStore)
	return c
}

// clocked is c under the clock, whose choices a test can foresee.
func clocked(c Config[uint64]) Config[uint64] {
	c.Policy = Clock
	return c
}

// eachPolicy runs a test with c under both policies.
func eachPolicy(t *testing.T, c Config[uint64], test func(*testing.T, *rig)) {
	t.Run("adaptive", func(t *testing.T) { schedule(t, c, test) })
	t.Run("clock", func(t *testing.T) { schedule(t, clocked(c), test) })
}

// inBanks configures a pool whose mapper puts key k in bank k modulo banks.
func inBanks(t *testing.T, n, banks, bankSize int) Config[uint64] {
	m, err := banked.New(banked.Config[uint64]{
		Capacity: banks * bankSize, BankSize: bankSize, Hash: func(k uint64) uint64 { return k },
	})
	require.NoError(t, err)
	c := sized(n)
	c.Mapper = mapping.Locked(m)
	return c
}

// withoutBanks gives c a mapper with room for any key, whatever the build's tag, if it has none.
func withoutBanks(t *testing.T, c Config[uint64]) Config[uint64] {
	if c.Mapper == nil {
		var err error
		c.Mapper, err = optimistic.New(optimistic.Config[uint64]{})
		require.NoError(t, err)
	}
	return c
}

func newRig(t *testing.T, c Config[uint64]) *rig {
	r := &rig{t: t, stalls: map[point]*stall{}, faults: map[point]error{}}
	r.store = newMemStore(t, r.hook)
	c = withoutBanks(t, c)
	c.Mapper, c.Store, c.PageSize = hookedMapper{c.Mapper, r.hook}, r.store, testPageSize
	c.FlushLog = func(ctx context.Context, lsn uint64) error { return r.hook(ctx, inLog, lsn) }
	if c.Runs != nil {
		c.Runs = r.store
	}
	var err error
	r.Pool, err = New(c)
	require.NoError(t, err)
	t.Cleanup(func() {
		r.background.Stop()
		if !t.Failed() {
			checkAtRest(t, r.Pool)
		}
	})
	return r
}

// checkAtRest checks a pool that nobody is using: nothing is left held or half
// done, and the mapper, the frames and the freelist agree.
func checkAtRest(t *testing.T, p *Pool[uint64]) {
	pages, unused, failed, listed, empty := 0, 0, 0, 0, make(map[*frame]bool)
	for i := range p.table.All() {
		f := &p.table.All()[i]
		s := f.State()
		assert.True(t, s.IsIdle(), "frame %d is left in state %#x", i, s)
		assert.Equal(t, s.Has(frames.Mapped), s.Has(frames.Valid), "frame %d is left in state %#x", i, s)
		if assert.True(t, f.Lock.TryLock(), "frame %d is left locked", i) {
			f.Lock.Unlock()
		}
		if s.Has(frames.Mapped) {
			pages++
			slot, _ := p.mapper.Lookup(key.From[uint64](f.Key))
			assert.Equal(t, f.Slot, slot)
		}
		assert.False(t, s.Has(frames.Draining), "frame %d is left in state %#x", i, s)
		assert.False(t, s.Has(frames.Mapped) && !p.table.Includes(f), "frame %d has a page, beyond the pool's size", i)
		if s.Has(frames.Prefetched) {
			unused++
		}
		if s.Has(frames.WriteFailed) {
			failed++
		}
		if s.Has(frames.OnDirtyList) {
			listed++
		}
		if s.IsEmpty() && p.table.Includes(f) {
			empty[f] = true
		}
	}
	assert.Equal(t, []int{pages, unused, failed, listed}, []int{p.mapper.Len(), p.table.Prefetched(), p.table.Failed(), len(listedPages(p))})
	var taken []*frame
	for f := p.table.NextEmpty(); f != nil; f = p.table.NextEmpty() {
		delete(empty, f)
		taken = append(taken, f)
	}
	assert.Empty(t, empty, "the freelist lacks these")
	for _, f := range slices.Backward(taken) {
		_, _ = p.claim(f)
		p.table.Discard(f)
	}
	assert.Empty(t, p.table.AllViews())
	assert.Empty(t, p.sharedReads.byFrame)
	assert.Zero(t, p.frameQueue.length.Load())
	assert.Empty(t, p.frameQueue.pages)
}

func listedPages(p *Pool[uint64]) []pageRef[uint64] {
	return p.dirtyPages(nil)
}

// A stall holds the first goroutine that reaches its point.
type stall struct{ outcome chan error }

func (r *rig) stall(at step, k uint64) *stall {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &stall{make(chan error)}
	r.stalls[point{at, k}] = s
	return s
}

// resume lets the stalled step end with err, and everything run as far as it
// can. If nobody is stalled there, the bubble reports a deadlock.
func (s *stall) resume(err error) {
	s.outcome <- err
	synctest.Wait()
}

// fail makes a step return err from now on.
func (r *rig) fail(at step, k uint64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults[point{at, k}] = err
}

func (r *rig) hook(ctx context.Context, at step, k uint64) error {
	r.mu.Lock()
	s, err := r.stalls[point{at, k}], r.faults[point{at, k}]
	delete(r.stalls, point{at, k})
	r.mu.Unlock()
	if s == nil {
		return err
	}
	select {
	case err := <-s.outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A call is a function running in another goroutine.
type call struct {
	t      *testing.T
	cancel func()
	done   chan struct{}
	err    error
}

// start runs f, and everything else, as far as it can go.
func (r *rig) start(f func(context.Context) error) *call {
	ctx, cancel := context.WithCancel(r.t.Context())
	c := &call{t: r.t, done: make(chan struct{})}
	c.cancel = func() {
		cancel()
		synctest.Wait()
	}
	go func() {
		defer close(c.done)
		c.err = f(ctx)
	}()
	synctest.Wait()
	return c
}

// startGet starts a fetch that, if it succeeds, must find the given version.
func (r *rig) startGet(k, version uint64) *call {
	return r.start(func(ctx context.Context) error {
		pg, err := r.Get(ctx, k)
		if err == nil {
			assert.Equal(r.t, version, readAndRelease(r.t, &pg, k), "the version of page %d", k)
		}
		return err
	})
}

func (r *rig) startDrop(k uint64) *call {
	return r.start(func(ctx context.Context) error { return r.Drop(ctx, k) })
}

// startCreate starts to create a page and give it a version.
func (r *rig) startCreate(k, version uint64) *call {
	return r.start(func(ctx context.Context) error {
		pg, err := r.Create(ctx, k)
		if err == nil {
			assert.Equal(r.t, make([]byte, testPageSize), pg.Bytes())
			change(&pg, k, version)
			pg.Release()
		}
		return err
	})
}

func (c *call) ended() bool {
	synctest.Wait()
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// waits asserts that the call has not returned.
func (c *call) waits() *call {
	c.t.Helper()
	if c.ended() {
		c.t.Fatalf("the call should be waiting, and has returned %v", c.err)
	}
	return c
}

// returns asserts that the call has returned the given error, or nil.
func (c *call) returns(want error) {
	c.t.Helper()
	require.True(c.t, c.ended(), "the call is still waiting")
	require.ErrorIs(c.t, c.err, want)
}

func (r *rig) pin(k uint64) *Page[uint64] {
	r.t.Helper()
	pg, err := r.Get(r.t.Context(), k)
	require.NoError(r.t, err)
	return &pg
}

func (r *rig) read(k uint64) uint64 {
	r.t.Helper()
	return readAndRelease(r.t, r.pin(k), k)
}

func (r *rig) write(k, version uint64) {
	r.t.Helper()
	pg := r.pin(k)
	change(pg, k, version)
	pg.Release()
}

func (r *rig) flush() {
	r.t.Helper()
	require.NoError(r.t, r.Flush(r.t.Context()))
}

func readAndRelease(t *testing.T, pg *Page[uint64], k uint64) uint64 {
	defer pg.Release()
	pg.RLock()
	defer pg.RUnlock()
	return versionIn(t, pg.Bytes(), k)
}

// change gives a page a version, which is also its LSN.
func change(pg *Page[uint64], k, version uint64) {
	pg.Lock()
	defer pg.Unlock()
	stamp(pg.Bytes(), k, version)
	pg.MarkDirty(version)
}

// before puts a hook of the test's own ahead of the rig's, for the store's steps.
func (r *rig) before(h hook) {
	r.store.hook = func(ctx context.Context, at step, k uint64) error {
		if err := h(ctx, at, k); err != nil {
			return err
		}
		return r.hook(ctx, at, k)
	}
}
