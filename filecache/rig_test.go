package filecache

import (
	"bytes"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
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
}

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
	s.mu.Lock()
	s.calls = append(s.calls, extent{offset, int64(len(p))})
	s.mu.Unlock()
	time.Sleep(s.delay)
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
	c, err := New(Config{Bytes: bytes, PageSize: pageSize})
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, c.Close())
		require.Empty(t, c.windows.held)
		require.Equal(t, c.windows.room, c.windows.free)
		for f := range c.files {
			require.Empty(t, f.flights)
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
