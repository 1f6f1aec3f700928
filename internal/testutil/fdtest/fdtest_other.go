//go:build !linux

package fdtest

import "testing"

// Leave skips the test.
func Leave(t *testing.T, _ int) (restore func()) {
	t.Skip("needs Linux's limit on descriptors")
	return nil
}
