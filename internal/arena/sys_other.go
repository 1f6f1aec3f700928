//go:build !linux && !darwin && !windows

package arena

import "errors"

// Here everything stays on the heap, and only the collector gives it back.
const canMap = false

func sysReserve(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func sysCommit([]byte) error         { return errors.ErrUnsupported }
func sysRelease([]byte)              {}
func sysRetire([]byte)               {}
func sysTruncate([]byte, int) []byte { return nil }
func sysUnmap([]byte)                {}
