package bufpool

import "sync/atomic"

// An lsnRange has the LSNs of a page's changes. The zero value has none.
type lsnRange struct {
	// highest is how far the log must be durable before the page is written.
	highest atomic.Uint64
	// notLowest is the complement of the lowest LSN among the changes that no write
	// has copied. A write takes it, and puts it back if it fails.
	notLowest atomic.Uint64
}

func (r *lsnRange) include(lsn uint64) {
	raiseTo(&r.highest, lsn)
	raiseTo(&r.notLowest, ^lsn)
}

func (r *lsnRange) lowest() uint64     { return ^r.notLowest.Load() }
func (r *lsnRange) takeLowest() uint64 { return ^r.notLowest.Swap(0) }
func (r *lsnRange) putBack(lsn uint64) { raiseTo(&r.notLowest, ^lsn) }

func (r *lsnRange) reset() {
	// Most pages are never changed, and a load is cheaper than an atomic store.
	if r.highest.Load()|r.notLowest.Load() != 0 {
		r.highest.Store(0)
		r.notLowest.Store(0)
	}
}

// raiseTo makes n at least floor, and returns it.
func raiseTo(n *atomic.Uint64, floor uint64) uint64 {
	for {
		if old := n.Load(); old >= floor || n.CompareAndSwap(old, floor) {
			return max(old, floor)
		}
	}
}
