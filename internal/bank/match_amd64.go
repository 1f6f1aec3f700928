//go:build !purego

package bank

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2

// matchAVX2 is matchWords in assembly, since Go does not vectorise. It loads
// whole vectors, so up to 31 bytes past the n marks must be readable. They may
// be another bank's, and changing: their bits are dropped.
//
//go:noescape
func matchAVX2(marks *Mark, n int, want Mark) (skipped int, matches uint64)
