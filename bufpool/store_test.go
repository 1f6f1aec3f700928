package bufpool

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/mapping"
)

const testPageSize = 64

var errInjected = errors.New("injected fault")

// stamp fills a page with its key and a version.
func stamp(page []byte, k, version uint64) {
	binary.LittleEndian.PutUint64(page, k)
	for at := 8; at < len(page); at += 8 {
		binary.LittleEndian.PutUint64(page[at:], version)
	}
}

// versionIn checks that a page is k's, or all zeros, and not torn.
func versionIn(t testing.TB, page []byte, k uint64) uint64 {
	version := binary.LittleEndian.Uint64(page[8:])
	var zero, want [testPageSize]byte
	stamp(want[:], k, version)
	if got := [testPageSize]byte(page); got != want && got != zero {
		t.Errorf("page %d holds %x", k, page)
	}
	return version
}

// A step is a place at which a test can stall the pool or make it fail.
type step string

const (
	afterLookup  step = "after Lookup"
	beforeInsert step = "before Insert"
	beforeDelete step = "before Delete"
	inRead       step = "in ReadPage, with the bytes copied"
	inWrite      step = "in WritePage, with nothing stored"
	inReadRun    step = "in ReadPages"
	inWriteRun   step = "in WritePages"
	inSync       step = "in Sync"
	inLog        step = "in FlushLog"
)

// A hook is called at each step, with the key, or with the LSN for inLog.
type hook func(ctx context.Context, at step, k uint64) error

// A memStore keeps each page's version. A page never written has version 0.
type memStore struct {
	t    testing.TB
	hook hook

	mu       sync.Mutex
	current  map[uint64]uint64
	unsynced map[uint64]uint64
	durable  map[uint64]uint64
	inFlight map[uint64]bool
	calls    map[step]int
}

func newMemStore(t testing.TB, h hook) *memStore {
	return &memStore{
		t: t, hook: h, inFlight: map[uint64]bool{}, calls: map[step]int{},
		current: map[uint64]uint64{}, unsynced: map[uint64]uint64{}, durable: map[uint64]uint64{},
	}
}

func (s *memStore) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// begin checks the promise that no two I/Os of one key overlap.
func (s *memStore) begin(at step, k uint64) (end func()) {
	s.locked(func() {
		assert.False(s.t, s.inFlight[k], "page %d is %s beside other I/O", k, at)
		s.inFlight[k] = true
		s.calls[at]++
	})
	return func() { s.locked(func() { delete(s.inFlight, k) }) }
}

func (s *memStore) ReadPage(ctx context.Context, k uint64, page []byte) error {
	defer s.begin(inRead, k)()
	stamp(page, k, s.version(k))
	err := s.hook(ctx, inRead, k)
	if err != nil {
		page[0], page[len(page)-1] = 0xba, 0xad
	}
	return err
}

func (s *memStore) WritePage(ctx context.Context, k uint64, page []byte) error {
	defer s.begin(inWrite, k)()
	defer clear(page) // A store may change its copy.
	if err := s.hook(ctx, inWrite, k); err != nil {
		return err
	}
	s.set(k, versionIn(s.t, page, k))
	return nil
}

// ReadPages and WritePages stop at the first page that fails.
func (s *memStore) ReadPages(ctx context.Context, first uint64, pages [][]byte) error {
	return s.run(ctx, inReadRun, first, pages, s.ReadPage)
}

func (s *memStore) WritePages(ctx context.Context, first uint64, pages [][]byte) error {
	return s.run(ctx, inWriteRun, first, pages, s.WritePage)
}

func (s *memStore) run(ctx context.Context, at step, first uint64, pages [][]byte, one func(context.Context, uint64, []byte) error) error {
	s.locked(func() { s.calls[at]++ })
	for i, page := range pages {
		if err := one(ctx, first+uint64(i), page); err != nil {
			return err
		}
	}
	return nil
}

// Sync covers only the writes that ended before it began. If it fails it forgets
// them and the next one succeeds, as on Linux.
func (s *memStore) Sync(ctx context.Context) error {
	var covered map[uint64]uint64
	s.locked(func() {
		covered, s.unsynced = s.unsynced, map[uint64]uint64{}
		s.calls[inSync]++
	})
	err := s.hook(ctx, inSync, 0)
	s.locked(func() {
		if err == nil {
			maps.Copy(s.durable, covered)
		} else if errors.Is(err, context.Canceled) {
			maps.Copy(covered, s.unsynced)
			s.unsynced = covered
		}
	})
	return err
}

func (s *memStore) set(k, version uint64) {
	s.locked(func() { s.current[k], s.unsynced[k] = version, version })
}

func (s *memStore) version(k uint64) (v uint64) {
	s.locked(func() { v = s.current[k] })
	return v
}

func (s *memStore) durableVersion(k uint64) (v uint64) {
	s.locked(func() { v = s.durable[k] })
	return v
}

func (s *memStore) count(at step) (n int) {
	s.locked(func() { n = s.calls[at] })
	return n
}

// A hookedMapper calls a hook in the gaps that the pin protocol must survive.
type hookedMapper struct {
	mapping.Shared[uint64]
	hook hook
}

func (m hookedMapper) Lookup(k uint64) (mapping.Slot, bool) {
	slot, found := m.Shared.Lookup(k)
	_ = m.hook(context.Background(), afterLookup, k)
	return slot, found
}

func (m hookedMapper) Insert(k uint64, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	_ = m.hook(context.Background(), beforeInsert, k)
	return m.Shared.Insert(k, slot)
}

func (m hookedMapper) Delete(k uint64) (mapping.Slot, bool) {
	_ = m.hook(context.Background(), beforeDelete, k)
	return m.Shared.Delete(k)
}

// A nullStore reads zeros and forgets what is written.
type nullStore[K comparable] struct{}

func (nullStore[K]) ReadPage(_ context.Context, _ K, page []byte) error {
	clear(page)
	return nil
}
func (nullStore[K]) WritePage(context.Context, K, []byte) error { return nil }
func (nullStore[K]) Sync(context.Context) error                 { return nil }
