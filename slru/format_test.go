package slru_test

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/slru"
)

func folder(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	for _, name := range dirtest.Names(t, dir) {
		contents, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		files[name] = contents
	}
	return files
}

// The folders of testdata/v1 are version 1 of the format. They are never made
// again: every release must read them, and write the same bytes.
func TestFormatVersion1(t *testing.T) {
	for name, pages := range map[string][]int64{
		"short": {0, 2, 0xA * 32, 0x1BCDE * 32, 0xFFFFFF * 32},
		"long":  {1, 0x123456789ABCDEF * 32},
	} {
		t.Run(name, func(t *testing.T) {
			config := slru.Config{Dir: filepath.Join("testdata", "v1", name), LongNames: name == "long"}
			assert.Equal(t, folder(t, config.Dir), folder(t, build(t, config, pages...).Dir))

			config.ReadOnly = true
			cache := open(t, config)
			for _, page := range pages {
				assert.Equal(t, pattern(page), contents(t, cache, page), "page %d", page)
			}
			gap := map[string]int64{"short": 1, "long": 0}[name]
			assert.Equal(t, make([]byte, slru.PageSize), contents(t, cache, gap))

			config.LongNames = !config.LongNames
			_, err := slru.Open(config)
			assert.ErrorContains(t, err, "holds the segment")
		})
	}
}

func TestLastPageNumbers(t *testing.T) {
	for name, page := range map[string]int64{"FFFFFF": 1<<29 - 1, "3FFFFFFFFFFFFFF": math.MaxInt64} {
		config := build(t, slru.Config{LongNames: page == math.MaxInt64}, page)
		require.NoError(t, open(t, config).Truncate(page))
		assert.Equal(t, pattern(page), folder(t, config.Dir)[name][31*slru.PageSize:])
	}
}

func TestTruncateLeavesOtherFiles(t *testing.T) {
	config := build(t, slru.Config{}, 0)
	others := []string{"+001", "-001", "000", "0000.bak", "00000", "000b", "1000000", "README"}
	for _, name := range others {
		require.NoError(t, os.WriteFile(filepath.Join(config.Dir, name), nil, 0o600))
	}
	cache := open(t, config)
	cache.SetLatest(1<<29 - 1)
	require.NoError(t, cache.Truncate(1<<29-1))
	assert.Equal(t, others, slices.Sorted(maps.Keys(folder(t, config.Dir))))
}
