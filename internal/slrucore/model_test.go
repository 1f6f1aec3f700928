package slrucore

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/partitioned"
)

// A platter is what a power cut would leave: each file as it was when its last
// sync began, under the names that the folder had when its own did.
type platter struct {
	mu       sync.Mutex
	contents map[string][]byte
	names    map[string]bool
}

func (p *platter) observe(c disk.Call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch c.Op {
	case disk.OpSync:
		p.contents[filepath.Base(c.Path)], _ = os.ReadFile(c.Path) // a failure shows as a lost page
	case disk.OpSyncDir:
		entries, _ := os.ReadDir(c.Path) // likewise
		clear(p.names)
		for _, e := range entries {
			p.names[e.Name()] = true
		}
	}
}

func (p *platter) files() map[string][]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	files := maps.Clone(p.contents)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !p.names[name] })
	return files
}

// A model is a log that grows at one end and is truncated at the other, while
// its pages are read and changed and its I/O fails at random. A page's version
// changes inside Update, so a View must see exactly the model's.
type model struct {
	*rig
	platter  platter
	versions [modelPages]atomic.Int64
	growing  sync.Mutex
	end      atomic.Int64 // pages below it have been made
	// Pages below mayBeGone are those given to Truncate, and those below gone
	// the ones for which it has succeeded.
	mayBeGone, gone atomic.Int64
}

const modelPages = 8 * SegmentPages

func (m *model) injectFaults(seed uint64) {
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(seed, 1))
	m.setHook(func(c disk.Call) error {
		m.platter.observe(c)
		mu.Lock()
		roll, n := rng.IntN(40), rng.IntN(max(1, c.Len))
		mu.Unlock()
		switch {
		case roll > 30:
			runtime.Gosched()
		case roll == 0 && c.Op != disk.OpSync && c.Op != disk.OpSyncDir && c.Op != disk.OpClose:
			return disk.Partial{N: n, Err: errInjected}
		}
		return nil
	})
}

// succeeded allows no error but an injected one.
func (m *model) succeeded(err error) bool {
	if !errors.Is(err, errInjected) {
		assert.NoError(m.t, err)
	}
	return err == nil
}

func (m *model) grow() {
	m.growing.Lock()
	defer m.growing.Unlock()
	if page := m.end.Load(); page < modelPages && m.succeeded(m.Zero(page)) {
		m.end.Add(1)
	}
}

func (m *model) access(page int64, change bool) {
	gone, use := m.gone.Load(), m.View
	if change {
		use = m.Update
	}
	err := use(page, func(p []byte) {
		low, high := stampsOf(p)
		if want := m.versions[page].Load(); low != want || high != want || page < gone {
			m.t.Errorf("page %d has versions %d to %d, want %d; pages below %d are gone", page, low, high, want, gone)
		}
		if change {
			stamp(p, m.versions[page].Add(1))
		}
	})
	if !errors.Is(err, ErrNoPage) || page >= m.mayBeGone.Load() {
		m.succeeded(err)
	}
}

func (m *model) truncate() {
	m.growing.Lock()
	cutoff := max(0, m.end.Load()-SegmentPages-10)
	boundary := firstPage(segmentOf(cutoff))
	m.mayBeGone.Store(boundary)
	m.growing.Unlock()
	if m.succeeded(m.Truncate(cutoff)) {
		m.gone.Store(boundary)
		files := m.platter.files()
		for segment := range segmentOf(cutoff) {
			assert.Nil(m.t, files[shortNames.name(segment)], "segment %d would come back", segment)
		}
	}
}

func (m *model) flush() {
	promised := make([]int64, m.end.Load())
	for page := range promised {
		promised[page] = m.versions[page].Load()
	}
	if !m.succeeded(m.Flush()) {
		return
	}
	files := m.platter.files()
	for page := m.mayBeGone.Load(); page < int64(len(promised)); page++ {
		file := files[shortNames.name(segmentOf(page))]
		if assert.GreaterOrEqual(m.t, int64(len(file)), offsetOf(page)+PageSize, "page %d would be lost", page) {
			low, _ := stampsOf(file[offsetOf(page):])
			assert.GreaterOrEqual(m.t, low, promised[page], "page %d would be stale", page)
		}
	}
}

func (m *model) work(rng *rand.Rand) {
	for range 1200 {
		switch roll := rng.IntN(1200); {
		case roll < 45:
			m.grow()
		case roll < 49:
			m.truncate()
		case roll < 53:
			m.flush()
		default:
			// Mostly recent pages, and some that are being truncated.
			end := m.end.Load()
			m.access(end-1-rng.Int64N(min(end, []int64{4, 20, 90}[roll%3])), roll%2 == 0)
		}
	}
}

// A mapperIndex is an index over one of the mapping strategies.
type mapperIndex struct{ mapping.Mapper[int64] }

func newMapperIndex() (Index, error) {
	table, err := partitioned.New(partitioned.Config[int64]{Partitions: 2})
	return mapperIndex{table}, err
}

func (x mapperIndex) Add(page int64, way int) { x.Insert(page, mapping.Slot(way)) }
func (x mapperIndex) Remove(page int64)       { x.Delete(page) }

func (x mapperIndex) Find(page int64) int {
	way, _ := x.Lookup(page)
	return int(int32(way)) // NoSlot is -1
}

func TestAgainstAModel(t *testing.T) {
	for seed, design := range []struct {
		name   string
		config Config
	}{
		{"one lock, one scan", Config{Buffers: 8, BankSize: 8, Scalar: true}},
		{"banks under one lock", Config{Buffers: 12, BankSize: 4, Locks: 1, OneClock: true}},
		{"bank locks, one counter", Config{Buffers: 12, BankSize: 4, OneClock: true}},
		{"bank locks and counters", Config{Buffers: 32}},
		{"smallest banks, fewer locks", Config{Buffers: 6, BankSize: 2, Locks: 2}},
		{"hash table", Config{Buffers: 40, BankSize: 20, NewIndex: newMapperIndex}},
	} {
		t.Run(design.name, func(t *testing.T) {
			t.Parallel()
			m := &model{rig: newRig(t, design.config)}
			m.platter.contents, m.platter.names = map[string][]byte{}, map[string]bool{}
			m.grow()
			m.injectFaults(uint64(seed))
			var workers sync.WaitGroup
			for worker := range uint64(6) {
				workers.Go(func() { m.work(rand.New(rand.NewPCG(uint64(seed), 2+worker))) })
			}
			workers.Wait()

			m.setHook(func(c disk.Call) error { m.platter.observe(c); return nil })
			m.truncate()
			m.flush()
			require.NoError(t, m.Close())
			require.Positive(t, m.gone.Load())
			assert.Equal(t, shortNames.name(segmentOf(m.gone.Load())), m.names()[0])
			reopened := newRig(t, Config{Dir: m.dir})
			for page := m.gone.Load(); page < m.end.Load(); page++ {
				assert.Equal(t, m.versions[page].Load(), reopened.get(page), "page %d", page)
			}
		})
	}
}
