package memlimit

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// cgroupCeilings returns the limits of the process's control group and of those
// above it, given the machine's swap. It looks where the hierarchies are usually
// mounted. A container may see its own group there under a longer name, which is
// why a folder that is missing does not end the climb.
func cgroupCeilings(root fs.FS, swap uint64) (all []ceiling) {
	text, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(text)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		mount, limitOf := "sys/fs/cgroup", limitV2
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			mount, limitOf = "sys/fs/cgroup/memory", limitV1
		} else if controllers != "" {
			continue
		}
		// A group outside the process's namespace, "/../name", is not under the mount.
		for dir := path.Join(mount, group); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			if bytes, ok := limitOf(root, dir, swap); ok {
				all = append(all, ceiling{bytes, "the control group's", allWritten})
			}
		}
	}
	return all
}

// limitV1 reads a group of version 1, whose second limit is on memory and swap
// together.
func limitV1(root fs.FS, dir string, swap uint64) (uint64, bool) {
	memory, ok := number(root, dir+"/memory.limit_in_bytes")
	if both, limited := number(root, dir+"/memory.memsw.limit_in_bytes"); limited {
		return min(both, memory+swap), ok
	}
	return memory + swap, ok
}

// limitV2 reads a group of version 2, whose second limit is on swap alone.
func limitV2(root fs.FS, dir string, swap uint64) (uint64, bool) {
	memory, ok := number(root, dir+"/memory.max")
	if allowed, limited := number(root, dir+"/memory.swap.max"); limited {
		swap = min(swap, allowed)
	}
	return memory + swap, ok
}
