package slrucore

import "sync"

// The functions of this file are called, and return, with the bank's latch held
// exclusively. Any of them may let it go in between.

// fetch returns the slot of page, which it reads if need be.
func (c *Cache) fetch(b *bankState, page int64) (*slot, error) {
	way, cached, err := c.locate(b, page)
	if err != nil {
		return nil, err
	}
	if cached {
		return b.hit(way), nil
	}
	c.install(b, way, page)
	s := &b.slots[way]
	if err := b.transfer(s, reading, func() error { return c.files.read(page, s.data) }); err != nil {
		c.discard(b, way)
		return nil, err
	}
	b.latch.reads.Add(1)
	b.touch(s)
	return s, nil
}

// locate returns the way that holds page's bytes, or else an empty way for it.
func (c *Cache) locate(b *bankState, page int64) (way int, cached bool, err error) {
	for !c.closed.Load() {
		if way := c.find(b, page); way >= 0 {
			if b.slots[way].io != reading {
				return way, true, nil
			}
			b.ioDone.Wait()
			continue
		}
		if err := c.files.check("page", page); err != nil {
			return 0, false, err
		}
		if c.waitedForTruncation(b, page) { // rule 5
			continue
		}
		if way, err := c.makeRoom(b); way >= 0 || err != nil {
			return way, false, err
		}
	}
	return 0, false, errClosed
}

// makeRoom returns an empty way. If it had to let the latch go it returns -1,
// since someone else may have brought the wanted page in.
func (c *Cache) makeRoom(b *bankState) (int, error) {
	if way := c.pages.Free(b.number); way >= 0 {
		return way, nil
	}
	way := c.oldest(b)
	switch {
	case way < 0:
		b.ioDone.Wait()
	case !b.slots[way].dirty:
		c.discard(b, way)
		return way, nil
	case !c.waitedForTruncation(b, c.pageAt(b, way)): // rule 5
		if err := c.write(b, way); err != nil {
			// The next miss picks another victim, so one page that cannot be
			// written does not shut its whole bank.
			b.touch(&b.slots[way])
			return -1, err
		}
	}
	return -1, nil
}

var copies = sync.Pool{New: func() any { return new(buffer) }}

// write writes the dirty page of an idle way (rule 3).
func (c *Cache) write(b *bankState, way int) error {
	s, page := &b.slots[way], c.pageAt(b, way)
	image := copies.Get().(*buffer)
	defer copies.Put(image)
	*image, s.dirty = *s.data, false
	if err := b.transfer(s, writing, func() error { return c.files.write(page, image) }); err != nil {
		s.dirty = true
		return err
	}
	b.latch.writes.Add(1)
	return nil
}

// transfer runs a slot's I/O (rules 1 and 2).
func (b *bankState) transfer(s *slot, state ioState, io func() error) (err error) {
	s.io = state
	b.latch.without(func() { err = io() })
	s.io = idle
	b.ioDone.Broadcast()
	return err
}
