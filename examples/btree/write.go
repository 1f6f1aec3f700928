package main

import (
	"context"

	"github.com/bufmap/bufmap/bufpool"
)

// Writers pin a page with Get, and change it under its lock. They lock parents
// before children, and left before right. MarkDirty takes the position of the
// change in a log, and there is none.
const noLSN = 0

// put adds or replaces an entry. If it fails the tree has the entries that it had.
func (t *tree) put(ctx context.Context, key, value uint64) error {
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
		page.MarkDirty(noLSN)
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
		page.MarkDirty(noLSN)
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
	page.MarkDirty(noLSN)
	return nil
}

// childWithRoom returns the child under which key belongs, locked and not full.
func (t *tree) childWithRoom(ctx context.Context, parent *bufpool.Page[uint64], key uint64) (bufpool.Page[uint64], error) {
	left, err := t.lock(ctx, node(parent.Bytes()).toward(key))
	if err != nil {
		return bufpool.Page[uint64]{}, err
	}
	if !node(left.Bytes()).isFull() {
		return left.Move(), nil
	}
	// All that can fail comes before the first change.
	right, err := t.newPage(ctx)
	if err != nil {
		letGo(&left)
		return bufpool.Page[uint64]{}, err
	}
	fence := node(left.Bytes()).split(right.Bytes(), right.Key())
	left.MarkDirty(noLSN)
	node(parent.Bytes()).put(fence, right.Key())
	parent.MarkDirty(noLSN)
	if key < fence {
		letGo(&right)
		return left.Move(), nil
	}
	letGo(&left)
	return right.Move(), nil
}

// lock returns a page, pinned and locked.
func (t *tree) lock(ctx context.Context, number uint64) (bufpool.Page[uint64], error) {
	page, err := t.pool.Get(ctx, number)
	if err != nil {
		return bufpool.Page[uint64]{}, err
	}
	page.Lock()
	return page.Move(), nil
}

// newPage returns a page of zeros that is pinned, locked and dirty. The file grows
// when the pool writes it.
func (t *tree) newPage(ctx context.Context) (bufpool.Page[uint64], error) {
	t.pages++ // A number that goes unused is a page of zeros that nothing points to.
	return t.pool.CreateLocked(ctx, t.pages-1)
}

func letGo(page *bufpool.Page[uint64]) {
	page.Unlock()
	page.Release()
}
