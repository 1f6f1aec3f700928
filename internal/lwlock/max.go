package lwlock

import "sync/atomic"

// StoreMax makes n at least floor, and returns it. It stands in for a lock round a high-water mark.
func StoreMax(n *atomic.Uint64, floor uint64) uint64 {
	for {
		if old := n.Load(); old >= floor || n.CompareAndSwap(old, floor) {
			return max(old, floor)
		}
	}
}
