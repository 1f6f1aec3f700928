//go:build !darwin

package measure

import (
	"cmp"
	"os"
	"strings"
)

func cpuName() string {
	return cmp.Or(procField("/proc/cpuinfo", "model name"), os.Getenv("PROCESSOR_IDENTIFIER"), "unknown CPU")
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
