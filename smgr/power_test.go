package smgr_test

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/smgr"
)

// A platter models what a disk keeps of one folder through a loss of power: for
// each file, either its contents at its last sync or its contents now, and
// either its name's presence at the folder's last sync or its presence now.
type platter struct {
	t        *testing.T
	dir      string
	contents map[string][]byte
	names    map[string]bool
}

func (p *platter) current() map[string][]byte {
	entries, err := os.ReadDir(p.dir)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(p.t, err)
	}
	files := map[string][]byte{}
	for _, e := range entries {
		files[e.Name()], err = os.ReadFile(filepath.Join(p.dir, e.Name()))
		require.NoError(p.t, err)
	}
	return files
}

func (p *platter) observe(c disk.Call) {
	switch name := filepath.Base(c.Path); {
	case c.Op == disk.OpSync:
		p.contents[name] = p.current()[name]
	case c.Op == disk.OpSyncDir && c.Path == p.dir:
		clear(p.names)
		for name := range p.current() {
			p.names[name] = true
		}
		maps.DeleteFunc(p.contents, func(name string, _ []byte) bool { return !p.names[name] })
	}
}

// crash returns one set of files that could be there after a loss of power now.
func (p *platter) crash(rng *rand.Rand) map[string][]byte {
	now, image := p.current(), map[string][]byte{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(now)), slices.Sorted(maps.Keys(p.names))) {
		contents, present := now[name]
		if !present || rng.IntN(2) == 0 {
			contents = p.contents[name]
		}
		if rng.IntN(2) == 0 {
			present = p.names[name]
		}
		if delete(image, name); present {
			image[name] = contents
		}
	}
	return image
}

// recovered returns the pages that a store finds in a crash image.
func recovered(reader *rig, image map[string][]byte) []byte {
	dir := reader.segmentPath("")
	require.NoError(reader.t, errors.Join(reader.CloseAll(), os.RemoveAll(dir), os.MkdirAll(dir, 0o700)))
	for name, contents := range image {
		require.NoError(reader.t, os.WriteFile(filepath.Join(dir, name), contents, 0o600))
	}
	fills, bytes := reader.contents(1), 0
	for _, contents := range image {
		bytes += len(contents)
	}
	require.Equal(reader.t, len(fills)*pageSize, bytes, "a segment with data is cut off from the fork")
	return fills
}

// The power fails before each sync and after each step. The fork must open, and
// its size and each page must be ones that it has had since it was last durable.
func TestLossOfPower(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		r, rng := newRig(t, smgr.Config{MaxOpenFiles: 1 + 2*int(seed)}), rand.New(rand.NewPCG(seed, 1))
		reader := newRig(t, smgr.Config{ReadOnly: true})
		p := &platter{t, r.segmentPath(""), map[string][]byte{}, map[string]bool{}}
		var story []string
		states := [][]byte{nil}
		powerFails := func() {
			got := recovered(reader, p.crash(rng))
			require.True(t, possible(got, states), "seed %d: %v after %q; the fork has been %v", seed, got, story, states)
		}
		r.setHook(func(c disk.Call) error {
			if c.Op == disk.OpSync || c.Op == disk.OpSyncDir {
				powerFails() // the most is at stake just before a sync
			}
			p.observe(c)
			return nil
		})
		for range 60 {
			s := randomStep(r, rng, 1, states[len(states)-1])
			story, states = append(story, s.name), append(states, s.want)
			require.NoError(t, s.run())
			if s.durable {
				story, states = nil, [][]byte{s.want}
			} else if s.cuts {
				for i, state := range states {
					states[i] = append([]byte{}, state[:min(len(state), len(s.want))]...)
				}
			}
			powerFails()
		}
		r.setHook(nil)
	}
}

// possible reports whether got is a blend of the states. A page that some state
// lacks may also be a hole.
func possible(got []byte, states [][]byte) bool {
	some := func(test func(state []byte) bool) bool { return slices.ContainsFunc(states, test) }
	for block, fill := range got {
		if !some(func(s []byte) bool { return block < len(s) && s[block] == fill || block >= len(s) && fill == 0 }) {
			return false
		}
	}
	return some(func(s []byte) bool { return len(s) <= len(got) }) &&
		some(func(s []byte) bool { return len(s) >= len(got) }) &&
		some(func(s []byte) bool { return (s == nil) == (got == nil) })
}
