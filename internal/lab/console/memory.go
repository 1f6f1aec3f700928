package console

import (
	"math"
	"runtime/debug"

	"github.com/bufmap/bufmap/internal/memlimit"
)

// HeedMemoryLimit has the collector keep the heap within what the process may use.
// At its own pace it lets garbage double the heap, and work that fits would die.
func HeedMemoryLimit() {
	if limit, known := memlimit.Limit(); known {
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(min(limit, math.MaxInt64)/4*3)))
	}
}
