package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// recoverFromLog redoes any log that a crash has left. Each page in it starts from an
// image, so the file's copy may be older, newer or torn. The log stays until the redone
// pages are durable, so after a crash in here the next recovery does the same again.
func (t *tree) recoverFromLog(ctx context.Context) error {
	old, torn, oldErr := readSegment(t.log.oldPath)
	current, _, err := readSegment(t.log.path) // A torn tail was never committed.
	switch {
	case oldErr != nil || err != nil:
		return errors.Join(oldErr, err)
	case torn: // It was synced before it became the old one.
		return fmt.Errorf("%s is damaged", t.log.oldPath)
	case t.pages == 0 && len(old)+len(current) > 0:
		return fmt.Errorf("%s is the log of a tree that is gone: put that back, or remove the log", t.log.path)
	}
	for _, r := range slices.Concat(old, current) {
		for change := range slices.Chunk(r[bodyAt:], imageSize) {
			if err := t.redo(ctx, le.Uint64(change), change[8:]); err != nil {
				return err
			}
		}
	}
	if err := t.pool.Flush(ctx); err != nil {
		return err
	}
	return removeSegments(t.log.oldPath, t.log.path)
}

// redo repeats a change to one page, which is an image or else a key and a value.
func (t *tree) redo(ctx context.Context, number uint64, change []byte) (err error) {
	var page poolPage
	if len(change) == pageSize {
		// Get would read the page, which may be torn or past the end of the file.
		if page, err = t.pool.CreateLocked(ctx, number); err != nil {
			return err
		}
		copy(page.Bytes(), change)
		t.pages = max(t.pages, number+1)
	} else {
		if page, err = t.lock(ctx, number); err != nil {
			return err
		}
		node(page.Bytes()).put(le.Uint64(change), le.Uint64(change[8:]))
	}
	page.MarkDirty(0) // Its record is durable already.
	letGo(&page)
	return nil
}
