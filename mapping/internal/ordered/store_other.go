//go:build !amd64 || purego || race

package ordered

import (
	"sync/atomic"
	"unsafe"
)

// Store64 is a release store.
func Store64(addr *uint64, value uint64) { atomic.StoreUint64(addr, value) }

// Publish stores words, of which there is at least one, at dst and on. Then it stores
// value at flag. All are release stores.
func Publish(dst *uint64, words []uint64, flag *uint64, value uint64) {
	to := unsafe.Slice(dst, len(words))
	for i, word := range words {
		atomic.StoreUint64(&to[i], word)
	}
	atomic.StoreUint64(flag, value)
}
