package slrucore

// A Cursor updates one page after another, and keeps a latch between them for
// as long as they share it. It belongs to one goroutine, which must call
// Release before any other use of the cache.
type Cursor struct {
	cache *Cache
	held  *latch
}

// Cursor returns a cursor that holds no latch.
func (c *Cache) Cursor() Cursor { return Cursor{cache: c} }

// Lock waits for the latch of page, and lets go of any other first (rule 1).
func (u *Cursor) Lock(page int64) {
	if l := u.cache.bankOf(page).latch; l != u.held {
		u.Release()
		l.Lock()
		u.held = l
	}
}

// TryLock lets go of any latch, and takes that of page if it is free.
func (u *Cursor) TryLock(page int64) bool {
	u.Release()
	if l := u.cache.bankOf(page).latch; l.TryLock() {
		u.held = l
	}
	return u.held != nil
}

// Update is [Cache.Update], but returns with the page's latch held.
func (u *Cursor) Update(page int64, change func(page []byte)) error {
	u.Lock(page)
	return u.cache.update(u.cache.bankOf(page), page, change)
}

// Release lets go of the latch, if one is held.
func (u *Cursor) Release() {
	if u.held != nil {
		u.held.Unlock()
		u.held = nil
	}
}
