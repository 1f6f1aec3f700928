//go:build !linux

package memtest

import "testing"

// Confine skips the test.
func Confine(t *testing.T, _ uint64) { t.Skip("this needs Linux's RLIMIT_AS") }
