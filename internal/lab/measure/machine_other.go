//go:build !darwin

package measure

import (
	"cmp"
	"os"
	"strconv"
	"strings"
)

func cpuName() string {
	return cmp.Or(procField("/proc/cpuinfo", "model name"), os.Getenv("PROCESSOR_IDENTIFIER"), "unknown CPU")
}

// Memory returns the bytes that this process can hope to use, or 0 if the
// system does not say.
func Memory() int64 {
	kib, _ := strconv.ParseInt(strings.TrimSuffix(procField("/proc/meminfo", "MemAvailable"), " kB"), 10, 64)
	available := kib << 10
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
		return min(available, limit)
	}
	return available
}

// procField returns the first value of a "name: value" file of Linux's /proc,
// or "" if the file or the name is not there.
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
