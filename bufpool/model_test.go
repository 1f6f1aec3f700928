package bufpool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
	"github.com/bufmap/bufmap/mapping/linear"
)

// A worker pins two pages at most, so neither the pool nor a bank is ever all
// pinned, and to say so is a fault.
const (
	modelWorkers = 4
	modelPins    = 2 * modelWorkers
	modelFrames  = modelPins + 4
	modelKeys    = 30
	modelSteps   = 400
)

// mappers makes every strategy, and some tables that are smaller than the pool.
func mappers() map[string]func() (mapping.Mapper[uint64], error) {
	mappers := map[string]func() (mapping.Mapper[uint64], error){
		"the build's": func() (mapping.Mapper[uint64], error) { return nil, nil },
		"small banks": func() (mapping.Mapper[uint64], error) {
			return banked.New(banked.Config[uint64]{Capacity: 2 * modelPins, BankSize: modelPins, Seed: 1})
		},
		"one small bank": func() (mapping.Mapper[uint64], error) {
			return linear.New(linear.Config[uint64]{Capacity: modelPins})
		},
	}
	for _, s := range matrix.Strategies[uint64]() {
		mappers[s.Name] = func() (mapping.Mapper[uint64], error) {
			return s.Make(matrix.Params[uint64]{Capacity: modelFrames, Shared: true})
		}
	}
	return mappers
}

// A model knows the version that each page should have. Versions come from one
// counter, and are the LSNs too.
type model struct {
	t     *testing.T
	pool  *Pool[uint64]
	store *memStore
	pages [modelKeys]modelPage

	lastVersion, logged atomic.Uint64
	healthy             atomic.Bool // no more faults
	syncsFail           atomic.Bool
	syncFailed          atomic.Bool

	mu     sync.Mutex
	faults *rand.Rand
}

type modelPage struct {
	// gate is held by whoever replaces the page, and shared by those who expect
	// its version, as an engine locks a relation.
	gate    sync.RWMutex
	version atomic.Uint64
	// life rises before and after a replacement, so it is odd during one.
	life atomic.Uint64
}

// hook yields the processor and injects faults, both at random.
func (m *model) hook(ctx context.Context, at step, _ uint64) error {
	m.mu.Lock()
	luck := m.faults.IntN(100)
	m.mu.Unlock()
	for range luck % 3 {
		runtime.Gosched()
	}
	switch {
	case at == inSync && m.syncsFail.Load() && luck < 20:
		m.syncFailed.Store(true)
		return errInjected
	case at != inSync && !m.healthy.Load() && luck < 4:
		return errInjected
	}
	return ctx.Err()
}

func (m *model) flushLog(ctx context.Context, lsn uint64) error {
	err := m.hook(ctx, inLog, lsn)
	if err == nil {
		lwlock.StoreMax(&m.logged, lsn)
	}
	return err
}

// A loggedStore checks that no page gets ahead of the log.
type loggedStore struct {
	*memStore
	logged *atomic.Uint64
}

func (s loggedStore) WritePage(ctx context.Context, k uint64, page []byte) error {
	assert.LessOrEqual(s.t, versionIn(s.t, page, k), s.logged.Load(), "page %d is ahead of the log", k)
	return s.memStore.WritePage(ctx, k, page)
}

func (s loggedStore) WritePages(ctx context.Context, first uint64, pages [][]byte) error {
	return s.run(ctx, inWriteRun, first, pages, s.WritePage)
}

// ok reports whether a call succeeded, and fails the test if it should have.
func (m *model) ok(err error) bool {
	if err != nil && !errors.Is(err, errInjected) && !errors.Is(err, context.Canceled) {
		m.t.Errorf("unexpected error: %v", err)
	}
	return err == nil
}

func (m *model) expect(pg *Page[uint64], k uint64) { m.expectBytes(pg.Bytes(), k) }

func (m *model) expectBytes(page []byte, k uint64) {
	if got, want := versionIn(m.t, page, k), m.pages[k].version.Load(); got != want {
		m.t.Errorf("page %d has version %d, and should have %d", k, got, want)
	}
}

// advance changes a locked page.
func (m *model) advance(pg *Page[uint64], k uint64) {
	version := m.lastVersion.Add(1)
	stamp(pg.Bytes(), k, version)
	pg.MarkDirty(version)
	m.pages[k].version.Store(version)
}

func (m *model) read(ctx context.Context, get scanner, k uint64) {
	m.pages[k].gate.RLock()
	defer m.pages[k].gate.RUnlock()
	if pg, err := get(ctx, k); m.ok(err) {
		pg.RLock()
		m.expect(&pg, k)
		pg.RUnlock()
		pg.Release()
	}
}

// view views pages in ascending order, each inside the view of the last.
func (m *model) view(ctx context.Context, view func(context.Context, uint64, func([]byte) error) error, keys ...uint64) {
	for _, k := range keys {
		m.pages[k].gate.RLock()
		defer m.pages[k].gate.RUnlock()
	}
	var nest func(keys []uint64) error
	nest = func(keys []uint64) error {
		if len(keys) == 0 {
			runtime.Gosched()
			return nil
		}
		return view(ctx, keys[0], func(page []byte) error {
			defer m.expectBytes(page, keys[0])
			return nest(keys[1:])
		})
	}
	m.ok(nest(keys))
}

// stream views a range of pages, none of which may be replaced meanwhile.
func (m *model) stream(ctx context.Context, each viewEach, first, last uint64) {
	keys := keysFrom(first, int(last-first+1))
	for _, k := range keys {
		m.pages[k].gate.RLock()
		defer m.pages[k].gate.RUnlock()
	}
	m.ok(each(ctx, slices.Values(keys), func(k uint64, page []byte) error {
		m.expectBytes(page, k)
		return nil
	}))
}

// put gives the pool the store's copy of a page, once that is the newest. Half the time
// it gives an older one.
func (m *model) put(ctx context.Context, k uint64) {
	m.pages[k].gate.Lock()
	defer m.pages[k].gate.Unlock()
	if m.ok(m.pool.WriteRange(ctx, k, k)) {
		require.Equal(m.t, m.pages[k].version.Load(), m.store.version(k))
		m.ok(m.pool.Put(ctx, k, stamped(k, m.store.version(k)&^1)))
	}
	m.pool.TryView(k, func(page []byte) { m.expectBytes(page, k) })
}

// restart dumps the pool, and reads the dump and every other page into its empty frames.
func (m *model) restart(ctx context.Context) {
	var dump bytes.Buffer
	require.NoError(m.t, m.pool.Dump(&dump))
	m.ok(m.pool.Prewarm(ctx, &dump))
	m.ok(m.pool.Prewarm(ctx, dumpOf(m.t, keysFrom(0, modelKeys)...)))
	for k := range m.pool.All() {
		m.pool.TryView(k, func(page []byte) { versionIn(m.t, page, k) })
	}
}

// stray reads a page that may be being replaced. It may get either life of it,
// but never another page.
func (m *model) stray(ctx context.Context, k uint64) {
	if pg, err := m.pool.Get(ctx, k); !errors.Is(err, ErrDropped) && m.ok(err) {
		readAndRelease(m.t, &pg, k)
	}
}

// update changes pages in ascending order, each fetched with the last locked.
func (m *model) update(ctx context.Context, keys ...uint64) {
	for _, k := range keys {
		m.pages[k].gate.RLock()
		defer m.pages[k].gate.RUnlock()
	}
	for _, k := range keys {
		pg, err := m.pool.Get(ctx, k)
		if !m.ok(err) {
			return
		}
		if !pg.TryLock() {
			pg.Lock()
		}
		defer pg.Release()
		defer pg.Unlock()
		m.expect(&pg, k)
		m.advance(&pg, k)
	}
}

// replace drops a page and creates it again, even if the drop gave up waiting.
func (m *model) replace(ctx context.Context, k uint64, byMatch bool) {
	page := &m.pages[k]
	page.gate.Lock()
	defer page.gate.Unlock()
	page.life.Add(1)
	defer page.life.Add(1)
	create := m.pool.Create
	switch {
	case byMatch:
		create = m.pool.CreateLocked
		m.ok(m.pool.DropFunc(ctx, func(other uint64) bool { return other == k }))
	case k%2 == 0:
		m.ok(m.pool.DropRange(ctx, k, k))
	default:
		m.ok(m.pool.Drop(ctx, k))
	}
	for !m.t.Failed() {
		if pg, err := create(m.t.Context(), k); m.ok(err) {
			if !byMatch {
				pg.Lock()
			}
			assert.Zero(m.t, versionIn(m.t, pg.Bytes(), k))
			m.advance(&pg, k)
			pg.Unlock()
			pg.Release()
			return
		}
	}
}

// flush checks that a Flush that succeeds has made every earlier change durable,
// or a checkpoint every change before its LSN.
func (m *model) flush(ctx context.Context, checkpoint bool) {
	var lives, versions [modelKeys]uint64
	for k := range m.pages {
		lives[k], versions[k] = m.pages[k].life.Load(), m.pages[k].version.Load()
	}
	doomed := m.syncFailed.Load()
	flush, before := m.pool.Flush, uint64(everyLSN)
	if checkpoint {
		before = m.lastVersion.Load() * 7 / 8
		flush = func(ctx context.Context) error { return m.pool.FlushBefore(ctx, before) }
	}
	if !m.ok(flush(ctx)) {
		return
	}
	assert.False(m.t, doomed, "Flush succeeded after a failed sync")
	for k := range m.pages {
		durable := m.store.durableVersion(uint64(k))
		if lives[k]%2 == 0 && lives[k] == m.pages[k].life.Load() && durable < versions[k] && versions[k] < before {
			m.t.Errorf("page %d was flushed at version %d, and only %d is durable", k, versions[k], durable)
		}
	}
}

// step makes one random call, which one time in ten is cancelled on the way.
func (m *model) step(random *rand.Rand, ring *Ring[uint64]) {
	ctx, cancel := context.WithCancel(m.t.Context())
	defer cancel()
	if random.IntN(10) == 0 {
		go cancel()
	}
	// Half the calls go to three pages, so that they meet.
	k := random.Uint64N([]uint64{3, modelKeys - 1}[random.IntN(2)])
	later := k + 1 + random.Uint64N(modelKeys-1-k)
	switch op := random.IntN(114); {
	case op < 10:
		m.read(ctx, m.pool.Get, k)
	case op < 15:
		m.read(ctx, ring.Get, k)
	case op < 30:
		m.view(ctx, m.pool.View, k)
	case op < 35:
		m.view(ctx, m.pool.View, k, later)
	case op < 40:
		m.view(ctx, ring.View, k)
	case op < 48:
		m.stray(ctx, k)
	case op < 51:
		m.pool.Prefetch(m.t.Context(), k, k+1, later)
	case op < 53:
		ring.Prefetch(ctx, k, k+1)
	case op < 70:
		m.update(ctx, k)
	case op < 84:
		m.update(ctx, k, later)
	case op < 93:
		m.replace(ctx, k, op%2 == 0)
	case op < 95:
		m.ok(m.pool.Resize(ctx, modelPins+random.IntN(modelFrames-modelPins+1)))
	case op < 100:
		m.flush(ctx, op%2 == 0)
	case op < 104:
		m.stream(ctx, m.pool.ViewEach, k, later)
	case op < 107:
		m.stream(ctx, ring.ViewEach, k, later)
	case op < 112:
		m.put(ctx, k)
	default:
		m.restart(ctx)
	}
}

func runModel(t *testing.T, c Config[uint64], seed uint64, failSyncs bool) {
	m := &model{t: t, faults: rand.New(rand.NewPCG(seed, 0))}
	m.store = newMemStore(t, m.hook)
	c.Frames, c.PageSize, c.Store, c.FlushLog = modelFrames, testPageSize, loggedStore{m.store, &m.logged}, m.flushLog
	if c.Runs != nil {
		c.Runs = loggedStore{m.store, &m.logged}
	}
	if c.Mapper != nil {
		c.Mapper = hookedMapper{c.Mapper, m.hook}
	}
	var err error
	m.pool, err = New(c)
	require.NoError(t, err)

	var workers sync.WaitGroup
	for w := range uint64(modelWorkers) {
		ring, err := m.pool.NewRing(0)
		require.NoError(t, err)
		workers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1+w))
			for i := 0; i < modelSteps && !t.Failed(); i++ {
				if failSyncs && i == modelSteps/2 {
					m.syncsFail.Store(true)
				}
				m.step(random, ring)
			}
		})
	}
	workers.Wait()

	m.healthy.Store(true)
	err = m.pool.Close()
	checkAtRest(t, m.pool)
	final := m.store.durableVersion
	if m.syncFailed.Load() {
		require.ErrorIs(t, err, ErrSyncFailed)
		final = m.store.version
	} else {
		require.NoError(t, err)
	}
	for k := range uint64(modelKeys) {
		assert.Equal(t, m.pages[k].version.Load(), final(k), "page %d", k)
	}
	stats := m.pool.Stats()
	assert.GreaterOrEqual(t, int64(m.store.count(inRead)), stats.Misses+stats.Prefetched)
	assert.NotZero(t, min(stats.Hits, stats.Evictions, stats.Writes, stats.FailedWrites))
}

func TestAgainstAModelWithFaults(t *testing.T) {
	configs := []Config[uint64]{
		inRuns(Config[uint64]{}),
		{NoBackgroundWriter: true, WaitForFrame: true},
		{Policy: Clock, OnWriteError: func(uint64, error) {}},
		inRuns(Config[uint64]{Policy: Clock, NoBackgroundWriter: true}),
	}
	for name, newMapper := range mappers() {
		for seed, c := range configs {
			t.Run(fmt.Sprintf("%s/config=%d", name, seed), func(t *testing.T) {
				mapper, err := newMapper()
				if err != nil {
					t.Skip(err) // Not every strategy runs on every machine.
				}
				if c.Mapper, _ = mapper.(mapping.Shared[uint64]); c.Mapper == nil && mapper != nil {
					c.Mapper = mapping.Locked(mapper)
				}
				c.MissCurve = rand.NewPCG(uint64(seed), uint64(len(name))).Uint64()%2 == 0
				runModel(t, c, uint64(seed), seed == 2)
			})
		}
	}
}

// With a frame for each goroutine, none is ever refused, and no hit is lost.
func TestTightPoolUnderContention(t *testing.T) {
	const workers, fetches = 4, 10000
	p := newNullPool(t, Config[int]{Frames: workers, PageSize: 8})
	var group sync.WaitGroup
	for w := range uint64(workers) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(w, 0))
			for range fetches {
				if !assert.NoError(t, touch(t.Context(), p, random.IntN(2*workers))) {
					return
				}
			}
		})
	}
	group.Wait()
	stats := p.Stats()
	assert.EqualValues(t, workers*fetches, stats.Hits+stats.Misses)
}
