//go:build bufmap_optimistic

package bufpool

// untagged is false, since the default strategy was asked for by name.
const untagged = false
