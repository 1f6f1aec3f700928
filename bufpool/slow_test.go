package bufpool

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// A slowStore takes a fixed time for each call, on a bubble's clock.
type slowStore struct {
	latency time.Duration

	mu             sync.Mutex
	calls          []span
	inFlight, most int
}

type span struct {
	first uint64
	pages int
}

func (s *slowStore) call(ctx context.Context, first uint64, pages int) error {
	s.mu.Lock()
	s.calls, s.inFlight, s.most = append(s.calls, span{first, pages}), s.inFlight+1, max(s.most, s.inFlight+1)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.inFlight--
	}()
	select {
	case <-time.After(s.latency):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *slowStore) made() []span {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *slowStore) ReadPage(ctx context.Context, k uint64, page []byte) error {
	return s.ReadPages(ctx, k, [][]byte{page})
}

func (s *slowStore) ReadPages(ctx context.Context, first uint64, pages [][]byte) error {
	for i, page := range pages {
		stamp(page, first+uint64(i), 1)
	}
	return s.call(ctx, first, len(pages))
}

func (s *slowStore) WritePage(ctx context.Context, k uint64, _ []byte) error {
	return s.call(ctx, k, 1)
}
func (s *slowStore) Sync(context.Context) error { return nil }
func (s *slowStore) WritePages(ctx context.Context, first uint64, pages [][]byte) error {
	return s.call(ctx, first, len(pages))
}

// slowly runs a test in a bubble, with a pool on a slow store.
func slowly(t *testing.T, c Config[uint64], latency time.Duration, test func(*testing.T, *Pool[uint64], *slowStore)) {
	synctest.Test(t, func(t *testing.T) {
		store := &slowStore{latency: latency}
		c.Store, c.PageSize = store, testPageSize
		if c.Runs != nil {
			c.Runs = store
		}
		p, err := New(withoutBanks(t, c))
		require.NoError(t, err)
		defer func() {
			require.NoError(t, p.Close())
			checkAtRest(t, p)
		}()
		test(t, p, store)
	})
}

func keysFrom(first uint64, n int) (keys []uint64) {
	for i := range uint64(n) {
		keys = append(keys, first+i)
	}
	return keys
}

func create(t *testing.T, p *Pool[uint64], k, lsn uint64) {
	pg, err := p.Create(t.Context(), k)
	require.NoError(t, err)
	change(&pg, k, lsn)
	pg.Release()
}
