package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/pagefile"
)

func entriesOf(t *testing.T, tr *tree, first, last uint64) map[uint64]uint64 {
	entries, keys := map[uint64]uint64{}, []uint64{}
	assert.NoError(t, tr.scan(t.Context(), first, last, func(key, value uint64) error {
		entries[key], keys = value, append(keys, key)
		return nil
	}))
	assert.True(t, slices.IsSorted(keys) && len(keys) == len(entries), "each key comes once, in order")
	return entries
}

// Each worker has a map of its own keys, which lie among the others'.
func TestAgainstAMap(t *testing.T) {
	const workers, span = 4, 20000
	steps := 4000
	if testing.Short() {
		steps = 1000
	}
	path := filepath.Join(t.TempDir(), "tree")
	var models [workers]map[uint64]uint64
	for w := range models {
		models[w] = map[uint64]uint64{}
	}
	for _, frames := range []int{1024, 16, 3} {
		tr, err := open(t.Context(), path, frames)
		require.NoError(t, err)
		tr.segmentSize = 256 * pageSize
		steps := min(steps, 20*frames) // In a small pool most evictions sync the log.
		var crowd sync.WaitGroup
		for w, model := range models {
			crowd.Go(func() {
				random := rand.New(rand.NewPCG(uint64(frames), uint64(w)))
				for step := range steps {
					key := random.Uint64N(span)*workers + uint64(w)
					value, found, err := tr.get(t.Context(), key)
					if want, has := model[key]; err != nil || value != want || found != has {
						t.Errorf("get(%d) is %d, %t, %v; want %d, %t", key, value, found, err, want, has)
						return
					}
					model[key] = random.Uint64()
					assert.NoError(t, tr.put(t.Context(), key, model[key]))
					if step%200 == 0 {
						got, want := entriesOf(t, tr, key, key+span), maps.Clone(model)
						maps.DeleteFunc(got, func(k, _ uint64) bool { return k%workers != uint64(w) })
						maps.DeleteFunc(want, func(k, _ uint64) bool { return k < key || k > key+span })
						assert.Equal(t, want, got)
					}
				}
			})
		}
		crowd.Wait()
		require.NoError(t, tr.close())
	}

	want := map[uint64]uint64{}
	for _, model := range models {
		maps.Copy(want, model)
	}
	tr, err := open(t.Context(), path, 8)
	require.NoError(t, err)
	assert.Equal(t, want, entriesOf(t, tr, 0, math.MaxUint64))
	require.NoError(t, tr.close())
}

func TestReadersFindEveryKeyWhileTheTreeGrowsToThreeLevels(t *testing.T) {
	const keys = maxEntries * (maxEntries/2 + 2)
	tr, err := open(t.Context(), filepath.Join(t.TempDir(), "tree"), 64)
	require.NoError(t, err)
	added := make(chan uint64, 16)
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for key := range added {
				if value, _, err := tr.get(t.Context(), key); err != nil || value != ^key {
					t.Errorf("get(%d) is %d, %v", key, value, err)
				}
			}
		})
	}
	for i := range uint64(keys) {
		key := math.MaxUint64 - keys + 1 + i
		require.NoError(t, tr.put(t.Context(), key, ^key))
		added <- key
	}
	close(added)
	readers.Wait()
	require.NoError(t, tr.pool.View(t.Context(), root, func(page []byte) error {
		assert.EqualValues(t, 2, node(page).field(levelAt))
		return nil
	}))
	assert.Len(t, entriesOf(t, tr, 0, math.MaxUint64), keys)
	require.NoError(t, tr.close())
}

func TestCommands(t *testing.T) {
	path := filepath.Join(t.TempDir(), "numbers.db")
	try := func(command string) (string, error) {
		var out strings.Builder
		err := run(t.Context(), append([]string{path}, strings.Fields(command)...), &out)
		return out.String(), err
	}
	for _, c := range [][2]string{{"fill 1000", ""}, {"put 7 700", ""}, {"get 7", "700\n"}, {"scan 6 8", "6 36\n7 700\n8 64\n"}} {
		out, err := try(c[0])
		require.NoError(t, err)
		assert.Equal(t, c[1], out)
	}
	for command, want := range map[string]string{"get 1000": "no key 1000", "get x": `"x" is not`, "put 1": "usage", "drop 1": "usage"} {
		_, err := try(command)
		assert.ErrorContains(t, err, want)
	}

	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("not a tree......", pageSize/16)), 0o600))
	_, err := try("put 1 1")
	assert.ErrorIs(t, err, pagefile.ErrChecksum)
}
