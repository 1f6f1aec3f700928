//go:build !amd64 || purego || race

package ordered

import "sync/atomic"

// Store32 is a release store.
func Store32(addr *uint32, value uint32) { atomic.StoreUint32(addr, value) }

// Store64 is a release store.
func Store64(addr *uint64, value uint64) { atomic.StoreUint64(addr, value) }
