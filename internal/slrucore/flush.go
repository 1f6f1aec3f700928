package slrucore

import (
	"cmp"
	"slices"
)

// Flush makes durable every change made before the call.
func (c *Cache) Flush() error {
	c.maintenance.Lock()
	defer c.maintenance.Unlock()
	if c.closed.Load() {
		return errClosed
	}
	return c.flush()
}

// flush saves all that it can, and returns the gravest error or else the first.
func (c *Cache) flush() error {
	var first error
	for _, page := range c.unwritten() {
		first = cmp.Or(first, c.writeIfDirty(page))
	}
	return cmp.Or(c.files.sync(), first)
}

// unwritten lists the pages that are dirty, or whose write may yet fail. They
// are sorted, since neighbours lie in different banks: in the order of banks a
// large cache would open and sync a file for every page.
func (c *Cache) unwritten() []int64 {
	var pages []int64
	c.eachBank(func(b *bankState) {
		for way := range b.slots {
			if s := &b.slots[way]; s.dirty || s.io == writing {
				pages = append(pages, c.pageAt(b, way))
			}
		}
	})
	slices.Sort(pages)
	return pages
}

func (c *Cache) writeIfDirty(page int64) error {
	b := c.bankOf(page)
	b.latch.Lock()
	defer b.latch.Unlock()
	way := c.find(b, page)
	for ; way >= 0 && b.slots[way].io == writing; way = c.find(b, page) {
		b.ioDone.Wait()
	}
	if way < 0 || !b.slots[way].dirty {
		return nil
	}
	return c.write(b, way)
}

// Close flushes and closes the cache. If the flush fails and could succeed
// later, the cache stays open.
func (c *Cache) Close() error {
	c.maintenance.Lock()
	defer c.maintenance.Unlock()
	if c.closed.Swap(true) {
		return c.files.broken()
	}
	// Every access looks at closed under its latch, so once drain has held each
	// latch with no I/O left, no page changes again.
	c.drain(func(int64) bool { return true })
	err := cmp.Or(c.flush(), c.files.closeFiles())
	if err == nil || c.files.broken() != nil {
		c.files.lock.Unlock()
		return err
	}
	c.files.lock.Offer() // The caller may give the cache up, and open the folder again.
	c.closed.Store(false)
	return err
}
