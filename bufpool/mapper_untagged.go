//go:build !bufmap_optimistic

package bufpool

import "github.com/bufmap/bufmap"

// untagged reports whether the build names no strategy.
const untagged = bufmap.Strategy == "optimistic"
