//go:build (!amd64 && !arm64) || purego

package cacheline

// Prefetch does nothing here.
func Prefetch([]uintptr) {}
