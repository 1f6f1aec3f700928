package filecache

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	roundTrip = 5 * time.Millisecond
)

// noise is the content of every file, from a place that depends on its seed. Its
// length is a prime, so no two pages are alike.
var noise = func() []byte {
	b := make([]byte, 1_000_003)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}()

// A source is a file of any size that counts its calls.
type source struct {
	seed, size int64
	delay      time.Duration
	// tamper, if set, follows each call, and gives its results.
	tamper func(p []byte, offset int64) (int, error)

	mu    sync.Mutex
	calls []extent
	// The calls that are running and their bytes, and the most that there have been.
	now, most load
}

type load struct{ calls, bytes int64 }

type extent struct{ offset, len int64 }

func (s *source) fill(p []byte, offset int64) {
	for at := (offset%int64(len(noise)) + s.seed*7919) % int64(len(noise)); len(p) > 0; at = 0 {
		p = p[copy(p, noise[at:]):]
	}
}

func (s *source) content(offset int64, n int) []byte {
	p := make([]byte, n)
	s.fill(p, offset)
	return p
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	return cancellable{s}.ReadAtContext(context.Background(), p, offset)
}

// cancellable is a source whose delay ends with the call's context.
type cancellable struct{ *source }

func (s cancellable) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	s.mu.Lock()
	s.calls = append(s.calls, extent{offset, int64(len(p))})
	s.now = load{s.now.calls + 1, s.now.bytes + int64(len(p))}
	s.most = load{max(s.most.calls, s.now.calls), max(s.most.bytes, s.now.bytes)}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.now = load{s.now.calls - 1, s.now.bytes - int64(len(p))}
	}()
	if s.delay > 0 {
		select {
		case <-time.After(s.delay):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	n := int(max(min(int64(len(p)), s.size-offset), 0))
	s.fill(p[:n], offset)
	switch {
	case n < len(p):
		return n, io.EOF
	case s.tamper != nil:
		return s.tamper(p, offset)
	}
	return n, nil
}

// loads returns what is running once all goroutines are blocked, and the most that has been.
func (s *source) loads() (now, most load) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now, s.most
}

// take returns the calls since the last take.
func (s *source) take() []extent {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := s.calls
	s.calls = nil
	return calls
}

func total(calls []extent) (bytes int64) {
	for _, c := range calls {
		bytes += c.len
	}
	return bytes
}

// newCache returns a cache that must have given everything back once it is closed.
func newCache(t testing.TB, bytes int64, pageSize int) *Cache {
	return newCacheOf(t, Config{Bytes: bytes, PageSize: pageSize})
}

func newCacheOf(t testing.TB, config Config) *Cache {
	c, err := New(config)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, c.Close())
		require.Empty(t, c.windows.all)
		require.Empty(t, c.listed)
		require.Equal(t, c.windows.room, c.windows.free)
		s := &c.scheduler
		require.Zero(t, [...]int{s.calls, len(s.stalled), int(s.hinted)})
		for _, l := range slices.Concat(s.queued[:], s.running[:], []callList{s.abandoned, s.heldHints}) {
			require.Zero(t, [...]int{l.Len(), int(l.pages)})
		}
		for f := range c.files {
			require.Empty(t, f.calls)
			require.Zero(t, [...]int{f.abandoned, f.runningHints, f.parked.Len(), f.laterHints.Len()})
		}
	})
	return c
}

// A subject is an open file with its source.
type subject struct {
	*File
	*source
	t testing.TB
}

func open(t testing.TB, c *Cache, s *source) subject {
	f, err := c.Open(s, s.size)
	require.NoError(t, err)
	return subject{f, s, t}
}

func openSource(t testing.TB, c *Cache, name string, s *source) subject {
	f, err := c.OpenSource(name, cancellable{s}, s.size)
	require.NoError(t, err)
	return subject{f, s, t}
}

// check reads n bytes, which must be right. Any goroutine may call it.
func (s subject) check(offset int64, n int) {
	p := make([]byte, n)
	got, err := s.File.ReadAt(p, offset)
	if got != n || err != nil || !bytes.Equal(p, s.content(offset, n)) {
		s.t.Errorf("reading %d bytes at %d gave %d, the error %v, or the wrong bytes", n, offset, got, err)
	}
}

// scan checks the bytes from one offset up to another, in reads of n.
func (s subject) scan(from, to int64, n int) {
	for ; from < to; from += int64(n) {
		s.check(from, int(min(int64(n), to-from)))
	}
}

// brief returns the cases, or under -short the first.
func brief[T any](cases ...T) []T {
	if testing.Short() {
		return cases[:1]
	}
	return cases
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}
