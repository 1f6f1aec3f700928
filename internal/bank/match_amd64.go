//go:build !purego

package bank

import "golang.org/x/sys/cpu"

// Vector names the instructions behind the vector scan.
func Vector() string {
	if cpu.X86.HasAVX2 {
		return "AVX2"
	}
	return "word-at-a-time"
}

func match(marks []Mark, want Mark) (skipped int, matches uint32) {
	if cpu.X86.HasAVX2 {
		return matchAVX2(&marks[0], len(marks), want)
	}
	return matchWords(marks, want)
}

// matchAVX2 is matchWords in assembly, since Go does not vectorise. It loads
// whole chunks, so up to 31 bytes past the n marks must be readable. They may
// be another bank's, and changing: their bits are dropped.
//
//go:noescape
func matchAVX2(marks *Mark, n int, want Mark) (skipped int, matches uint32)
