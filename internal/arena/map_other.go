//go:build !linux && !darwin

package arena

// Here pages stay on the heap, and only the collector gives them back.

func addressesAreFree() bool { return false }
func mapPages(int) []byte    { return nil }
func discard([]byte)         {}
func retire([]byte)          {}
