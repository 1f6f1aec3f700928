package slrucore

// View calls read with the page's bytes.
func (c *Cache) View(page int64, read func(page []byte)) error {
	b := c.bankOf(page)
	b.latch.RLock()
	way := c.find(b, page)
	if way < 0 || b.slots[way].io == reading || c.closed.Load() {
		b.latch.RUnlock()
		return c.viewMissed(b, page, read)
	}
	defer b.latch.RUnlock()
	read(b.hit(way).data[:])
	return nil
}

func (c *Cache) viewMissed(b *bankState, page int64, read func(page []byte)) error {
	b.latch.Lock()
	defer b.latch.Unlock()
	s, err := c.fetch(b, page)
	if err == nil {
		read(s.data[:])
	}
	return err
}

func (b *bankState) hit(way int) *slot {
	b.latch.hits.Add(1)
	s := &b.slots[way]
	b.touch(s)
	return s
}

// SlotOf returns the place of page in its bank, or -1 if it is not cached.
func (c *Cache) SlotOf(page int64) int {
	b := c.bankOf(page)
	b.latch.RLock()
	defer b.latch.RUnlock()
	return c.find(b, page)
}

// Update calls change with the page's bytes, and marks the page dirty.
func (c *Cache) Update(page int64, change func(page []byte)) error {
	b := c.bankOf(page)
	b.latch.Lock()
	defer b.latch.Unlock()
	return c.update(b, page, change)
}

func (c *Cache) update(b *bankState, page int64, change func(page []byte)) error {
	if err := c.writable(); err != nil {
		return err
	}
	s, err := c.fetch(b, page)
	if err == nil {
		// First, so that the file comes to match the cache even if change panics.
		s.dirty = true
		change(s.data[:])
	}
	return err
}

// Zero makes page all zeros, dirty and the latest.
func (c *Cache) Zero(page int64) error {
	if err := c.writable(); err != nil {
		return err
	}
	b := c.bankOf(page)
	b.latch.Lock()
	defer b.latch.Unlock()
	for {
		way, cached, err := c.locate(b, page)
		if err != nil {
			return err
		}
		if c.waitedForTruncation(b, page) { // rule 5
			continue
		}
		if !cached {
			c.install(b, way, page)
		}
		s := &b.slots[way]
		*s.data, s.dirty = buffer{}, true
		b.touch(s)
		c.latest.Store(page)
		return nil
	}
}

// writable refuses a change that could never be made durable.
func (c *Cache) writable() error {
	switch {
	case c.closed.Load():
		return errClosed
	case c.readOnly:
		return errReadOnly
	}
	return c.files.broken()
}
