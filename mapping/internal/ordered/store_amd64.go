//go:build !purego && !race

package ordered

// Store32 is a release store.
//
//go:noescape
func Store32(addr *uint32, value uint32)

// Store64 is a release store.
//
//go:noescape
func Store64(addr *uint64, value uint64)
