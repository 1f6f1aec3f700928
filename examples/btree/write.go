package main

import "context"

// Writers pin a page with Get, and lock it: parents before children, and left before
// right. They change it, log the change and mark the page dirty under that one lock,
// so the log has a page's changes in order, and a checkpoint misses none.

// put adds or replaces an entry, which is durable after the next commit. If it fails
// the tree has the entries that it had.
func (t *tree) put(ctx context.Context, key, value uint64) error {
	if err := t.checkpointIfDue(); err != nil {
		return err
	}
	number, err := t.viewLeaf(ctx, root, key, func(node) {})
	if err != nil {
		return err
	}
	page, err := t.lock(ctx, number)
	if err != nil {
		return err
	}
	// The leaf may have been split between the view and the lock.
	leaf := node(page.Bytes())
	done := leaf.toward(key) == none && leaf.put(key, value)
	if done {
		t.log.append(putRecord(page.Key(), key, value), &page)
	}
	letGo(&page)
	if done {
		return nil
	}
	return t.putSplitting(ctx, key, value)
}

// putSplitting goes down from the root, and splits each full node on the way. So a
// parent always has room for one more child, and no split has to climb back up.
func (t *tree) putSplitting(ctx context.Context, key, value uint64) error {
	t.splitting.Lock()
	defer t.splitting.Unlock()
	page, err := t.lock(ctx, root)
	if err != nil {
		return err
	}
	defer letGo(&page)
	if node(page.Bytes()).isFull() {
		child, err := t.newPage(ctx)
		if err != nil {
			return err
		}
		node(page.Bytes()).pushDown(child.Bytes(), child.Key())
		t.log.append(nil, &page, &child)
		letGo(&child)
	}
	for !node(page.Bytes()).isLeaf() {
		child, err := t.childWithRoom(ctx, &page, key)
		if err != nil {
			return err
		}
		letGo(&page)
		page = child.Move()
	}
	node(page.Bytes()).put(key, value)
	t.log.append(putRecord(page.Key(), key, value), &page)
	return nil
}

// childWithRoom returns the child under which key belongs, locked and not full.
func (t *tree) childWithRoom(ctx context.Context, parent *poolPage, key uint64) (poolPage, error) {
	left, err := t.lock(ctx, node(parent.Bytes()).toward(key))
	if err != nil {
		return poolPage{}, err
	}
	if !node(left.Bytes()).isFull() {
		return left.Move(), nil
	}
	// All that can fail comes before the first change.
	right, err := t.newPage(ctx)
	if err != nil {
		letGo(&left)
		return poolPage{}, err
	}
	fence := node(left.Bytes()).split(right.Bytes(), right.Key())
	node(parent.Bytes()).put(fence, right.Key())
	t.log.append(nil, parent, &left, &right)
	if key < fence {
		letGo(&right)
		return left.Move(), nil
	}
	letGo(&left)
	return right.Move(), nil
}

// lock returns a page, pinned and locked.
func (t *tree) lock(ctx context.Context, number uint64) (poolPage, error) {
	page, err := t.pool.Get(ctx, number)
	if err != nil {
		return poolPage{}, err
	}
	page.Lock()
	return page.Move(), nil
}

// newPage returns a page of zeros that is pinned and locked, so the pool cannot write
// it before it is logged. The file grows when the pool does.
func (t *tree) newPage(ctx context.Context) (poolPage, error) {
	t.pages++ // A number that goes unused is a page of zeros that nothing points to.
	return t.pool.CreateLocked(ctx, t.pages-1)
}

func letGo(page *poolPage) {
	page.Unlock()
	page.Release()
}
