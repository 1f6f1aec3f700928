package slru_test

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/slru"
)

func open(tb testing.TB, c slru.Config) *slru.Cache {
	tb.Helper()
	cache, err := slru.Open(c)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, cache.Close()) })
	return cache
}

// fill writes a page's test pattern, in which every byte depends on its place
// and on the page's number. The folders in testdata hold it, so it cannot change.
func fill(page int64, p []byte) {
	for i := range p {
		p[i] = byte((page%251 + int64(i)) % 251)
	}
}

func pattern(page int64) []byte {
	p := make([]byte, slru.PageSize)
	fill(page, p)
	return p
}

// build makes a folder of patterned pages, and returns c with its name.
func build(tb testing.TB, c slru.Config, pages ...int64) slru.Config {
	tb.Helper()
	c.Dir = tb.TempDir()
	cache := open(tb, c)
	for _, page := range pages {
		require.NoError(tb, cache.Zero(page))
		require.NoError(tb, cache.Update(page, func(p []byte) { fill(page, p) }))
	}
	require.NoError(tb, cache.Close())
	return c
}

func upTo(n int64) (pages []int64) {
	for page := range n {
		pages = append(pages, page)
	}
	return pages
}

func contents(tb testing.TB, cache *slru.Cache, page int64) (bytes []byte) {
	tb.Helper()
	require.NoError(tb, cache.View(page, func(p []byte) { bytes = append(bytes, p...) }))
	return bytes
}

func ignore([]byte) {}

func TestBadConfig(t *testing.T) {
	for _, bad := range []struct {
		config slru.Config
		want   string
	}{
		{slru.Config{Buffers: 100}, "Buffers is 100; it must be a multiple of BankSize (16), up to 131072: the nearest valid sizes are 96 and 112"},
		{slru.Config{Buffers: 8}, "the nearest valid size is 16"},
		{slru.Config{Buffers: -16}, "the nearest valid size is 16"},
		{slru.Config{Buffers: math.MinInt}, "the nearest valid size is 16"},
		{slru.Config{Buffers: 131088}, "the nearest valid size is 131072"},
		{slru.Config{Buffers: math.MaxInt, BankSize: 3}, "the nearest valid size is 131070"},
		{slru.Config{BankSize: 1}, "BankSize is 1; it must be from 2 to 131072"},
		{slru.Config{BankSize: math.MaxInt}, "it must be from 2 to 131072"},
		{slru.Config{Buffers: 48, Locks: 4}, "Locks is 4; it must be from 1 to the number of banks, 3"},
		{slru.Config{Locks: -1}, "Locks is -1"},
	} {
		bad.config.Dir = filepath.Join(t.TempDir(), "log")
		_, err := slru.Open(bad.config)
		require.ErrorContains(t, err, bad.want)
		assert.NoDirExists(t, bad.config.Dir)
	}
	_, err := slru.Open(slru.Config{})
	require.ErrorContains(t, err, "Dir is empty")
	_, err = slru.Open(slru.Config{Dir: "slru.go"})
	require.ErrorContains(t, err, "opening slru.go")
}

func TestDefaultSizeSuitsAnyBank(t *testing.T) {
	for _, bankSize := range []int{0, 2, 7, 5000, 131072} {
		cache := open(t, slru.Config{Dir: filepath.Join(t.TempDir(), "a", "b"), BankSize: bankSize})
		require.NoError(t, cache.Zero(0))
	}
}

func TestPageNumbersOutOfRange(t *testing.T) {
	cache := open(t, slru.Config{Dir: t.TempDir(), Recovery: true})
	for page, want := range map[int64]string{
		-1:            "is -1; it must be from 0 to 536870911",
		math.MinInt64: "it must be from 0 to 536870911",
		1 << 29:       "is 536870912; without LongNames it must be from 0 to 536870911",
	} {
		for _, err := range []error{cache.Zero(page), cache.View(page, ignore), cache.Update(page, ignore), cache.Truncate(page)} {
			assert.ErrorContains(t, err, want)
		}
	}
}

// Choosing the bank by a mask would leave one of three unused.
func TestEveryBankIsUsed(t *testing.T) {
	cache := open(t, build(t, slru.Config{Buffers: 48}, upTo(48)...))
	for i := range int64(96) {
		require.Equal(t, pattern(i%48), contents(t, cache, i%48))
	}
	assert.Equal(t, slru.Stats{Hits: 48, Reads: 48}, cache.Stats())
}

func TestHitsAllocateNothing(t *testing.T) {
	cache := open(t, build(t, slru.Config{}, 0))
	sum := 0
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_ = cache.Update(0, func(p []byte) { p[0] = 1 })
		_ = cache.View(0, func(p []byte) { sum += int(p[0]) })
	}))
	assert.Equal(t, 101, sum)
}

func TestZeroReplacesAPage(t *testing.T) {
	config := build(t, slru.Config{}, 0, 1)
	cache := open(t, config)
	contents(t, cache, 1)
	for page := range int64(2) {
		require.NoError(t, cache.Zero(page))
	}
	require.NoError(t, cache.Flush())
	assert.Equal(t, slru.Stats{Reads: 1, Writes: 2}, cache.Stats())
	assert.Equal(t, map[string][]byte{"0000": make([]byte, 2*slru.PageSize)}, folder(t, config.Dir))
}

// only asserts that err is want and none of the package's other errors.
func only(t *testing.T, err, want error) {
	t.Helper()
	for _, kind := range []error{
		slru.ErrNoPage, slru.ErrShortFile, slru.ErrDiskFull, slru.ErrSyncFailed,
		slru.ErrCutsLatest, slru.ErrLocked, slru.ErrReadOnly, slru.ErrClosed,
	} {
		if kind == want { //nolint:errorlint // Both are the sentinels themselves.
			assert.ErrorIs(t, err, kind)
		} else {
			assert.NotErrorIs(t, err, kind)
		}
	}
}

func TestMissingPagesAndShortFiles(t *testing.T) {
	config := build(t, slru.Config{}, 0, 32, 33)
	short := filepath.Join(config.Dir, "0001")
	require.NoError(t, os.Truncate(short, slru.PageSize+10))

	cache := open(t, config)
	only(t, cache.View(1, nil), slru.ErrNoPage)
	only(t, cache.Update(64, nil), slru.ErrNoPage)
	require.ErrorIs(t, cache.View(64, nil), fs.ErrNotExist)
	only(t, cache.View(33, nil), slru.ErrShortFile)
	require.ErrorContains(t, cache.View(34, nil), "page 34: "+short+" ends 10 bytes into page 33")
	assert.Equal(t, pattern(32), contents(t, cache, 32))
	require.NoError(t, cache.Close())

	config.Recovery, config.Buffers, config.BankSize = true, 2, 2
	cache = open(t, config)
	for _, missing := range []int64{1, 64} {
		contents(t, cache, 0)
		contents(t, cache, 32)
		assert.Equal(t, make([]byte, slru.PageSize), contents(t, cache, missing))
	}
	only(t, cache.View(33, nil), slru.ErrShortFile)
}

func TestFullDisk(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	dir := t.TempDir()
	segment := filepath.Join(dir, "0000")
	require.NoError(t, os.Symlink("/dev/full", segment))
	cache := open(t, slru.Config{Dir: dir})
	require.NoError(t, cache.Zero(0))
	require.NoError(t, cache.Update(0, func(p []byte) { fill(0, p) }))
	only(t, cache.Flush(), slru.ErrDiskFull)
	only(t, cache.Close(), slru.ErrDiskFull)

	require.NoError(t, os.Remove(segment))
	require.NoError(t, cache.Close())
	assert.Equal(t, map[string][]byte{"0000": pattern(0)}, folder(t, dir))
}

func TestReadOnly(t *testing.T) {
	config := build(t, slru.Config{}, 0)
	config.ReadOnly = true
	cache := open(t, config)
	for _, err := range []error{cache.Zero(0), cache.Update(0, nil), cache.Truncate(32)} {
		only(t, err, slru.ErrReadOnly)
	}
	require.NoError(t, cache.Flush())
	assert.Equal(t, pattern(0), contents(t, cache, 0))

	config.Dir = filepath.Join(config.Dir, "absent")
	_, err := slru.Open(config)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestOpenFindsTheLatestPage(t *testing.T) {
	const pages = 1024
	ring := func(a, b int64) bool {
		ahead := (b - a) & (pages - 1)
		return ahead > 0 && ahead < pages/2
	}
	span := func(from, to int64) (all []int64) { // one page of each segment, and the last
		for page := from; page < to; page += slru.SegmentPages {
			all = append(all, page%pages)
		}
		return append(all, to%pages)
	}
	for name, c := range map[string]struct {
		config slru.Config
		made   []int64 // the latest comes last
	}{
		"one page":                    {slru.Config{}, []int64{0}},
		"a full segment":              {slru.Config{}, []int64{0, 63}},
		"gaps":                        {slru.Config{}, []int64{0, 5000, 5040}},
		"names of two lengths":        {slru.Config{}, []int64{0xFFFF * 32, 0x10000*32 + 3}},
		"long names":                  {slru.Config{LongNames: true}, []int64{7, 1<<40 + 7}},
		"a ring":                      {slru.Config{Precedes: ring}, []int64{0, 300, 340}},
		"a ring that has wrapped":     {slru.Config{Precedes: ring}, span(900, pages+40)},
		"over half a ring":            {slru.Config{Precedes: ring}, span(0, 560)},
		"over half a ring, wrapped":   {slru.Config{Precedes: ring}, span(700, pages+260)},
		"a ring that is about to end": {slru.Config{Precedes: ring}, span(900, pages-2)},
	} {
		t.Run(name, func(t *testing.T) {
			latest := c.made[len(c.made)-1]
			cache := open(t, build(t, c.config, c.made...))
			only(t, cache.Truncate(latest+1), slru.ErrCutsLatest)
			require.NoError(t, cache.Truncate(latest))
			assert.Equal(t, pattern(latest), contents(t, cache, latest))
		})
	}
}

func TestACrashMayLeaveTheLatestSegmentEmptyOrShort(t *testing.T) {
	for size, latest := range map[int64]int64{0: 32, slru.PageSize + 1: 33} {
		config := build(t, slru.Config{}, 0, 34)
		require.NoError(t, os.Truncate(filepath.Join(config.Dir, "0001"), size))
		cache := open(t, config)
		only(t, cache.Truncate(latest+1), slru.ErrCutsLatest)
		require.NoError(t, cache.Truncate(latest))
	}
}

func TestSetLatestOverridesTheFiles(t *testing.T) {
	config := build(t, slru.Config{}, 0, 32)
	cache := open(t, config)
	cache.SetLatest(0)
	only(t, cache.Truncate(32), slru.ErrCutsLatest)
	cache.SetLatest(-1)
	require.NoError(t, cache.Truncate(64))
	assert.Empty(t, folder(t, config.Dir))
}

func TestClosed(t *testing.T) {
	cache := open(t, slru.Config{Dir: t.TempDir()})
	require.NoError(t, cache.Zero(0))
	require.NoError(t, cache.Close())
	for _, err := range []error{cache.Zero(0), cache.View(0, nil), cache.Update(0, nil), cache.Truncate(0), cache.Flush()} {
		only(t, err, slru.ErrClosed)
	}
}

func TestFolderStaysPutWhenTheProcessMoves(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	cache := open(t, slru.Config{Dir: "log"})
	t.Chdir(t.TempDir())
	require.NoError(t, cache.Zero(0))
	require.NoError(t, cache.Flush())
	assert.FileExists(t, filepath.Join(home, "log", "0000"))
}
