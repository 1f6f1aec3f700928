package memlimit

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestControlGroups(t *testing.T) {
	const swap = 50
	for name, c := range map[string]struct {
		groups string
		files  map[string]string
		want   uint64
	}{
		"none":            {"", nil, 0},
		"v2 unlimited":    {"0::/a\n", map[string]string{"a/memory.max": "max\n"}, 0},
		"v2 with swap":    {"0::/a\n", map[string]string{"a/memory.max": "100\n", "a/memory.swap.max": "max\n"}, 150},
		"v2 without swap": {"0::/\n", map[string]string{"memory.max": "100\n", "memory.swap.max": "0\n"}, 100},
		"v2 parent":       {"0::/a/b\n", map[string]string{"a/b/memory.max": "900\n", "a/memory.max": "100\n"}, 150},
		"v2 outside":      {"0::/../b\n", map[string]string{"memory.max": "100\n"}, 0},
		"v1 in a container": {"5:cpu:/a\n4:memory:/docker/a\n0::/\n",
			map[string]string{"memory/memory.limit_in_bytes": "100\n", "memory/memory.memsw.limit_in_bytes": "120\n"}, 120},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for file, text := range c.files {
			root["sys/fs/cgroup/"+file] = &fstest.MapFile{Data: []byte(text)}
		}
		low, _ := lowest(cgroupCeilings(root, swap))
		require.Equal(t, c.want, low.bytes, name)
	}
}
