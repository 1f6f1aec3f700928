package filecache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"runtime"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
)

func TestBadArguments(t *testing.T) {
	for config, want := range map[Config]string{
		{Bytes: -1}:                 "Bytes is -1",
		{Bytes: 100}:                "at least PageSize, which is 65536",
		{PageSize: -1}:              "PageSize is -1",
		{PageSize: maxPageSize + 1}: "PageSize is 67108865",
		{MaxCalls: -1}:              "MaxCalls is -1",
		{Bytes: math.MaxInt64}:      "9223372036854775807",
	} {
		_, err := New(config)
		assert.ErrorContains(t, err, want)
	}
	c := newCache(t, 0, 0)
	assert.Equal(t, 1024, c.pages.frames)
	_, err := c.Open(nil, 1)
	assert.ErrorContains(t, err, "source is nil")
	_, err = c.OpenSource("a", nil, 1)
	assert.ErrorContains(t, err, "source is nil")
	_, err = c.Open(new(source), -1)
	assert.ErrorContains(t, err, "size is -1")
}

func TestReadsEqualThoseOfABytesReader(t *testing.T) {
	for _, pageSize := range brief(7, 1, 16) {
		for _, frames := range []int{1, 3, 100} {
			c := newCache(t, int64(frames*pageSize), pageSize)
			for _, size := range []int64{0, 1, 15, 16, 17, 49} {
				f := open(t, c, &source{seed: size, size: size})
				content := f.content(0, int(size))
				require.Equal(t, size, f.Size())
				require.NoError(t, iotest.TestReader(io.NewSectionReader(f.File, 0, size), content))
				for offset := range size + 2 {
					for _, n := range []int{0, 1, 7, 16, 17, 49, 60} {
						want, got := make([]byte, n), make([]byte, n)
						wantN, wantErr := bytes.NewReader(content).ReadAt(want, offset)
						gotN, gotErr := f.File.ReadAt(got, offset)
						require.Equal(t, []any{wantN, wantErr, want}, []any{gotN, gotErr, got}, "%d at %d of %d", n, offset, size)
					}
				}
			}
		}
	}
}

func TestTheEndsOfTheOffsets(t *testing.T) {
	for _, pageSize := range []int{1000, 4096} {
		f := open(t, newCache(t, mib, pageSize), &source{size: math.MaxInt64})
		f.scan(math.MaxInt64-100_000, math.MaxInt64-1000, 1000)
		f.check(math.MaxInt64-1000, 1000)
		p := make([]byte, 10)
		for offset, want := range map[int64]int{math.MaxInt64 - 3: 3, math.MaxInt64: 0} {
			n, err := f.File.ReadAt(p, offset)
			assert.Equal(t, want, n)
			assert.Equal(t, io.EOF, err)
		}
		for _, offset := range []int64{-1, math.MinInt64} {
			_, err := f.File.ReadAt(p, offset)
			assert.ErrorContains(t, err, "must not be negative")
		}
		require.NoError(t, f.Close())
	}
}

func TestKeysRunOutAndDoNotWrap(t *testing.T) {
	c := newCache(t, 10, 1)
	open(t, c, &source{size: math.MaxInt64}).check(0, 1)
	open(t, c, &source{seed: 1, size: math.MaxInt64}).check(math.MaxInt64-5, 5)
	_, err := c.Open(new(source), 2)
	assert.ErrorContains(t, err, "2^64 pages")
}

func TestAReadLargerThanTheCache(t *testing.T) {
	f := open(t, newCache(t, 64*kib, 16*kib), &source{size: 18 * mib})
	f.check(1, 18*mib-2)
	calls := f.take()
	assert.Len(t, calls, 3)
	assert.Equal(t, f.size, total(calls))
}

var errSource = errors.New("the source is down")

func TestFaultsOfASource(t *testing.T) {
	for name, fault := range map[string]struct {
		result func(n int) (int, error)
		is     error
		text   string
	}{
		"an error":                   {result: func(int) (int, error) { return 0, errSource }, is: errSource},
		"an error after it all":      {result: func(n int) (int, error) { return n, errSource }, is: errSource},
		"an early end":               {result: func(n int) (int, error) { return n - 1, io.EOF }, is: io.ErrUnexpectedEOF},
		"a wrapped end":              {result: func(int) (int, error) { return 0, fmt.Errorf("GET: %w", io.EOF) }, text: "GET: EOF", is: io.ErrUnexpectedEOF},
		"a wrapped end after it all": {result: func(n int) (int, error) { return n, errors.Join(errSource, io.EOF) }, is: errSource},
		"short without an error":     {result: func(n int) (int, error) { return n / 2, nil }, is: io.ErrUnexpectedEOF},
		"a count out of range":       {result: func(n int) (int, error) { return n + 1, nil }, text: "returned (201, <nil>)"},
		"a panic":                    {result: func(int) (int, error) { panic("oops") }, text: "panicked: oops"},
		"Goexit":                     {result: func(int) (int, error) { runtime.Goexit(); return 0, nil }, is: errGoexit},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, newCache(t, 1000, 100), &source{size: 1000})
			f.check(0, 100)
			f.tamper = func(p []byte, _ int64) (int, error) {
				clear(p)
				return fault.result(len(p))
			}
			p := make([]byte, 200)
			n, err := f.ReadAtContext(t.Context(), p, 30)
			assert.Equal(t, f.content(30, 70), p[:n])
			require.ErrorContains(t, err, "reading 200 bytes at 100")
			assert.ErrorContains(t, err, fault.text)
			assert.NotErrorIs(t, err, io.EOF)
			if fault.is != nil {
				assert.ErrorIs(t, err, fault.is)
			}
			f.tamper = nil
			f.check(0, 1000)
		})
	}
}

func TestAFailureThatWrapsEOFIsStillTheSources(t *testing.T) {
	dropped := &fs.PathError{Op: "GET", Path: "object", Err: io.EOF}
	f := open(t, newCache(t, 1000, 100), &source{size: 250, tamper: func([]byte, int64) (int, error) { return 0, dropped }})
	_, err := io.ReadAll(io.NewSectionReader(f.File, 0, 250))
	require.ErrorIs(t, err, dropped)
	found, _ := errors.AsType[*fs.PathError](err)
	assert.Same(t, dropped, found)
}

func TestASourceMayReturnEOFWithAFullRead(t *testing.T) {
	f := open(t, newCache(t, 1000, 100), &source{size: 250, tamper: func(p []byte, _ int64) (int, error) { return len(p), io.EOF }})
	f.check(200, 50)
	f.check(0, 250)
	assert.Len(t, f.take(), 2)
}

func TestASourceMayBeAFileOfTheSameCache(t *testing.T) {
	for _, config := range []Config{{Bytes: 200, PageSize: 100}, {Bytes: 2000, PageSize: 100, MaxCalls: 1}} {
		synctest.Test(t, func(t *testing.T) {
			c := newCacheOf(t, config)
			f := openSource(t, c, "the same", &source{size: 10_000, delay: roundTrip})
			middle, err := c.OpenSource("the same", f.File, f.size)
			require.NoError(t, err)
			outer, err := c.OpenSource("the same", middle, f.size)
			require.NoError(t, err)
			outer.Prefetch(5000, 5000)
			subject{outer, f.source, t}.scan(0, f.size, 70)
		})
	}
}

func TestStats(t *testing.T) {
	c := newCache(t, 1000, 100)
	f := open(t, c, &source{size: 450})
	f.check(150, 100)
	f.check(100, 1)
	f.check(0, 450)
	assert.Equal(t, Stats{Hits: 3, Misses: 5, SourceCalls: 3, SourceBytes: 450}, c.Stats())
}

func TestAHitTakesNoLockAndAllocatesNothing(t *testing.T) {
	c := newCache(t, mib, 4*kib)
	f := open(t, c, &source{size: 64 * kib})
	f.check(0, 64*kib)
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx := t.Context()
	allocations := testing.AllocsPerRun(10, func() {
		var p [128]byte
		_, _ = f.File.ReadAt(p[:], 5)
		_, _ = f.File.ReadAt(p[:], 4*kib-5)
		_, _ = f.ReadAtContext(ctx, p[:], 9*kib)
	})
	assert.EqualValues(t, 11*4, c.Stats().Hits)
	if !invariants.Race {
		assert.Zero(t, allocations)
	}
}

func TestABufferFitsAllOfItsClass(t *testing.T) {
	sizes := make(map[int]int)
	for n := 1; n <= maxCall+2*maxPageSize; n += 1 + n/100 {
		class, size := classOf(n)
		again, _ := classOf(size)
		require.True(t, n <= size && size <= n+n/4 && again == class && class < len(buffers{}), n)
		require.Contains(t, []int{0, size}, sizes[class])
		sizes[class] = size
	}
}
