package bufpool

import (
	"context"
	"math/rand/v2"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

func newNullPool[K comparable](t testing.TB, c Config[K]) *Pool[K] {
	c.Store = nullStore[K]{}
	p, err := New(c)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func touch[K comparable](ctx context.Context, p *Pool[K], k K) error {
	pg, err := p.Get(ctx, k)
	if err == nil {
		pg.Release()
	}
	return err
}

func tagOf(i int) mapping.Tag {
	return mapping.Tag{
		RelFile: mapping.RelFile{Tablespace: 1663, Database: 5, Relation: uint32(16384 + i%64)},
		Block:   uint32(i / 64),
	}
}

func TestBadConfig(t *testing.T) {
	used := inBanks(t, 1, 1, 2).Mapper
	used.Insert(1, 1)
	store := nullStore[uint64]{}
	for want, c := range map[string]Config[uint64]{
		"Frames is -1; it must be from 1 to":   {Frames: -1, Store: store},
		"Frames is 1073741824; it must be":     {Frames: 1 << 30, Store: store},
		"PageSize is -8; it must be from 1 to": {PageSize: -8, Store: store},
		"their product must be at most":        {Frames: 1 << 20, PageSize: 1 << 30, Store: store},
		"MaxFrames is 3; it must be from 4 to": {Frames: 4, MaxFrames: 3, Store: store},
		"Concurrency is -1":                    {Concurrency: -1, Store: store},
		"Policy is 2":                          {Policy: 2, Store: store},
		"the store's PageSize is -1":           {Store: sizedStore{size: -1}},
		"Store is nil":                         {},
		"Mapper has 1 entries":                 {Store: store, Mapper: used},
	} {
		_, err := New(c)
		assert.ErrorContains(t, err, want)
	}
	_, err := New(Config[string]{Store: nullStore[string]{}})
	assert.ErrorContains(t, err, "string cannot be a key")
}

type sizedStore struct {
	nullStore[uint64]
	size int
}

func (s sizedStore) PageSize() int { return s.size }

func TestPageSizeIsTheStoresUnlessGiven(t *testing.T) {
	for given, want := range map[int]int{0: 512, 500: 500} {
		p, err := New(Config[uint64]{PageSize: given, Store: sizedStore{size: 512}})
		require.NoError(t, err)
		require.NoError(t, p.View(t.Context(), 1, func(page []byte) error {
			assert.Len(t, page, want)
			return nil
		}))
		require.NoError(t, p.Close())
	}
}

func TestPoolThatTheMachineCannotHoldIsAnError(t *testing.T) {
	if limit, known := memlimit.Limit(); !known || limit >= maxMemory/2 {
		t.Skip("the limit is unknown, or beyond any pool's")
	}
	const frames = 1 << 16
	_, err := New(Config[int]{Frames: frames, PageSize: maxMemory / frames, Store: nullStore[int]{}})
	assert.ErrorContains(t, err, "a pool of 65536 Frames")
}

// So the laboratory's figures are the pool's.
func TestPoolMissesAsItsSimulatorDoes(t *testing.T) {
	const size = 300
	for kind, newPolicy := range policies {
		r := newRig(t, Config[uint64]{Frames: size, Policy: Policy(kind), NoBackgroundWriter: true})
		simulator, frameOf, pageIn := policy.NewSimulator(newPolicy, size), map[uint64]mapping.Slot{}, map[mapping.Slot]uint64{}
		keys := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.05, 20, 10*size)
		for i := range 20000 {
			k := keys.Uint64()
			frame, hit := frameOf[k]
			require.Equal(t, hit, r.has(k))
			[]func(uint64) uint64{r.view, r.read}[i%2](k)
			if hit {
				simulator.Hit(frame)
				continue
			}
			frame, evicted := simulator.Miss(policy.Hash(r.words(k)), policy.Demanded, nil)
			if evicted {
				delete(frameOf, pageIn[frame])
			}
			frameOf[k], pageIn[frame] = frame, k
		}
	}
}

func TestMemoryLayout(t *testing.T) {
	assert.EqualValues(t, lwlock.CacheLine, unsafe.Sizeof(frame{}))
	for _, n := range []int{0, 1, 3, 9, 100} {
		p := newNullPool(t, Config[int]{Frames: n})
		assert.Zero(t, uintptr(unsafe.Pointer(p.table.At(0)))%lwlock.CacheLine, "%d frames", n)
		pg, err := p.Create(t.Context(), 1)
		require.NoError(t, err)
		assert.Zero(t, uintptr(unsafe.Pointer(&pg.Bytes()[0]))%arena.Alignment)
		assert.Len(t, pg.Bytes(), 8192)
		assert.Equal(t, 8192, cap(pg.Bytes()), "append must not reach the next page")
		pg.Release()
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // The first may leave a sync.Pool's contents.
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestOverheadOfAFrame(t *testing.T) {
	if !untagged {
		t.Skip("the bounds are for the default strategy")
	}
	const pageSize = 8 // so that the pages are on the heap too
	for policy, bound := range map[Policy]int64{Clock: 160, Adaptive: 200} {
		for _, n := range []int{2032, 16384, 20000} {
			before := liveHeap()
			p := newNullPool(t, Config[mapping.Tag]{Frames: n, PageSize: pageSize, Policy: policy})
			for i := range 3 * n { // Churn is what makes tables swell.
				require.NoError(t, touch(t.Context(), p, tagOf(i)))
			}
			overhead := (liveHeap()-before)/int64(n) - pageSize
			t.Logf("policy %d, %d frames: %d bytes a frame", policy, n, overhead)
			assert.LessOrEqual(t, overhead, bound)
			assert.Greater(t, overhead, int64(lwlock.CacheLine))
		}
	}
}

func TestHitAllocatesNothing(t *testing.T) {
	p, ctx := newNullPool(t, Config[mapping.Tag]{Frames: 8}), t.Context()
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		pg, _ := p.Get(ctx, tagOf(1))
		pg.Lock()
		pg.Bytes()[0]++
		pg.MarkDirty(1)
		pg.Unlock()
		pg.Release()
	}))
}

func TestDefaultMapperHasRoomForThePool(t *testing.T) {
	const size = 2048
	p := newNullPool(t, Config[int]{Frames: size, PageSize: 8})
	for k := range size {
		require.NoError(t, touch(t.Context(), p, k))
	}
	assert.Less(t, p.Stats().Evictions, int64(size/100))
}

func TestPaddingInAKeyIsIgnored(t *testing.T) {
	type padded struct {
		A uint8
		B uint32
	}
	p := newNullPool(t, Config[padded]{Frames: 4})
	for junk := range byte(3) {
		k := padded{1, 2}
		(*[8]byte)(unsafe.Pointer(&k))[1] = junk
		require.NoError(t, touch(t.Context(), p, k))
	}
	assert.EqualValues(t, 1, p.Stats().Misses)
}

func TestCreate(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.store.set(1, 10)
		r.write(2, 20)
		pg, err := r.Create(t.Context(), 1)
		require.NoError(t, err)
		assert.Zero(t, readAndRelease(t, &pg, 1))
		assert.Equal(t, 1, r.store.count(inRead))
		r.read(2)
		assert.Zero(t, r.read(1), "the zeros were written though nobody marked them")

		r.write(1, 11)
		r.flush()
		pg, err = r.Create(t.Context(), 1)
		require.NoError(t, err)
		pg.Release()
		r.flush()
		assert.Zero(t, r.store.durableVersion(1), "the same if the pool had the page")
	})
}

func TestCancelledFetchStartsNoIO(t *testing.T) {
	r := newRig(t, sized(1))
	r.write(1, 10)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, touch(ctx, r.Pool, 2), context.Canceled)
	assert.ErrorIs(t, r.Flush(ctx), context.Canceled)
	assert.NoError(t, touch(ctx, r.Pool, 1), "a hit does not look")
	assert.Equal(t, map[step]int{inRead: 1}, r.store.calls)
}

func TestMisuseOfAPagePanics(t *testing.T) {
	r := newRig(t, sized(1))
	other, pg := r.pin(1), r.pin(1)
	for _, misuse := range []func(){pg.Unlock, pg.RUnlock} {
		assert.PanicsWithValue(t, misLocked, misuse)
	}
	pg.RLock()
	for _, misuse := range []func(){pg.Release, pg.Lock, pg.RLock, pg.Unlock} {
		assert.PanicsWithValue(t, misLocked, misuse)
	}
	pg.RUnlock()
	pg.Release()
	for _, misuse := range []func(){pg.Release, pg.Lock, func() { pg.Bytes() }, func() { pg.MarkDirty(0) }} {
		assert.PanicsWithValue(t, notPinned, misuse)
	}
	assert.ErrorIs(t, touch(t.Context(), r.Pool, 2), ErrAllPinned, "the other pin has survived")

	twin := &Page[uint64]{pool: other.pool, frame: other.frame, hold: pinned}
	other.Release()
	assert.Panics(t, twin.Release)
}

func TestCountsDoNotOverflowIntoEachOther(t *testing.T) {
	r := newRig(t, sized(1))
	r.read(1)
	const hits = 20_000 // more than a frame's state can count
	for range hits {
		r.pin(1).Release()
	}
	assert.EqualValues(t, hits, r.Stats().Hits)
}
