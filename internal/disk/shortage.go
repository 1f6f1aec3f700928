package disk

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"weak"
)

// process is shared by all stores, as the limit on descriptors is: otherwise one
// store's idle files could starve another for good.
var process = newDescriptors()

// descriptors finds a descriptor when the system refuses one.
//
// An operation is in flight while it holds, or may hold, a descriptor that no cache can
// close: an open, a close, or a single call on a file of its own.
type descriptors struct {
	mu       sync.Mutex
	changed  sync.Cond
	caches   map[weak.Pointer[Cache]]struct{}
	inFlight int
	// ended counts the operations that have ended, but for opens refused in a shortage.
	ended uint64
}

func newDescriptors() *descriptors {
	d := &descriptors{caches: map[weak.Pointer[Cache]]struct{}{}}
	d.changed.L = &d.mu
	return d
}

// register lets others ask c for descriptors, for as long as anyone refers to it.
func (d *descriptors) register(c *Cache) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := weak.Make(c)
	d.caches[key] = struct{}{}
	runtime.AddCleanup(c, func(key weak.Pointer[Cache]) {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.caches, key)
	}, key)
}

// with is retry for a call that leaves nothing in a cache.
func (d *descriptors) with(call func() error) error {
	err := d.retry(call)
	if err == nil {
		d.endOp(true)
	}
	return err
}

// retry repeats open until it fails for no shortage, or no descriptor of ours is
// left to free. If it succeeds, the caller calls endOp.
func (d *descriptors) retry(open func() error) error {
	for {
		ended := d.beginOp()
		err := open()
		if err == nil {
			return nil
		}
		short := IsShortage(err)
		d.endOp(!short)
		if !short || !d.closeOne() && !d.awaitOp(ended) {
			return err
		}
	}
}

func (d *descriptors) beginOp() (ended uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlight++
	return d.ended
}

func (d *descriptors) endOp(counts bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlight--
	if counts {
		d.ended++
	}
	d.changed.Broadcast()
}

// awaitOp waits for an operation to end, unless one has since the count was read.
// It returns false if there is none to wait for.
func (d *descriptors) awaitOp(ended uint64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.ended == ended && d.inFlight > 0 {
		d.changed.Wait()
	}
	return d.ended != ended
}

// closeOne closes a file of the cheapest kind that any cache has.
func (d *descriptors) closeOne() bool {
	d.mu.Lock()
	caches := slices.Collect(maps.Keys(d.caches))
	d.mu.Unlock()
	for _, limit := range [...]cost{dirtyCost, inUseCost, anyCost} {
		for _, key := range caches {
			if c := key.Value(); c != nil && c.spare(limit) {
				return true
			}
		}
	}
	return false
}
