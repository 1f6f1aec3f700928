//go:build !purego && !race

package ordered

// Store64 is a release store.
//
//go:noescape
func Store64(addr *uint64, value uint64)

// Publish stores words, of which there is at least one, at dst and on. Then it stores
// value at flag. All are release stores.
//
//go:noescape
func Publish(dst *uint64, words []uint64, flag *uint64, value uint64)
