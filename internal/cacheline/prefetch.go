//go:build (amd64 || arm64) && !purego

package cacheline

// Prefetch starts to load the cache lines at the addresses, which need not be valid.
//
//go:noescape
func Prefetch(addresses []uintptr)
