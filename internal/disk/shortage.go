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
// A move is a time in which one of our descriptors is, or may be, in use and yet no
// cache can spare it: it is being opened or closed, or serves a single call.
type descriptors struct {
	mu      sync.Mutex
	changed sync.Cond
	caches  map[weak.Pointer[Cache]]struct{}
	moving  int
	// moved counts the moves that have ended, but for opens refused in a shortage.
	moved uint64
}

func newDescriptors() *descriptors {
	d := &descriptors{caches: map[weak.Pointer[Cache]]struct{}{}}
	d.changed.L = &d.mu
	return d
}

// enrol lets others ask c for descriptors, for as long as anyone refers to it.
func (d *descriptors) enrol(c *Cache) {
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

// with is claim for a call that leaves nothing in a cache.
func (d *descriptors) with(call func() error) error {
	err := d.claim(call)
	if err == nil {
		d.endMove(true)
	}
	return err
}

// claim repeats open until it fails for no shortage, or no descriptor of ours is
// left to free. If it succeeds, the caller ends the move.
func (d *descriptors) claim(open func() error) error {
	for {
		moved := d.beginMove()
		err := open()
		if err == nil {
			return nil
		}
		short := IsShortage(err)
		d.endMove(!short)
		if !short || !d.closeOne() && !d.awaitMove(moved) {
			return err
		}
	}
}

func (d *descriptors) beginMove() (moved uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.moving++
	return d.moved
}

func (d *descriptors) endMove(counts bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.moving--
	if counts {
		d.moved++
	}
	d.changed.Broadcast()
}

// awaitMove waits for a move to end, unless one has since moved was read. It
// returns false if there is none to wait for.
func (d *descriptors) awaitMove(moved uint64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.moved == moved && d.moving > 0 {
		d.changed.Wait()
	}
	return d.moved != moved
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
