package main

import "context"

// Readers use View. It pins nothing and takes no lock while a page is not being
// changed, so the root, which every reader passes, slows none of them.

func (t *tree) get(ctx context.Context, key uint64) (value uint64, found bool, err error) {
	_, err = t.viewLeaf(ctx, root, key, func(leaf node) { value, found = leaf.lookup(key) })
	return value, found, err
}

// viewLeaf goes from a page to the leaf where key belongs, shows it to read, and
// returns its number.
func (t *tree) viewLeaf(ctx context.Context, number, key uint64, read func(leaf node)) (uint64, error) {
	for {
		var next uint64
		err := t.pool.View(ctx, number, func(page []byte) error {
			if next = node(page).toward(key); next == none {
				read(page)
			}
			return nil
		})
		if err != nil || next == none {
			return number, err
		}
		number = next
	}
}

// scan visits the entries from one key to another in order, until visit fails. It
// sees every entry that was there when it began. visit may use the tree.
func (t *tree) scan(ctx context.Context, first, last uint64, visit func(key, value uint64) error) error {
	// A page's bytes are good only inside the view, so visit is given a copy.
	leaf := make(node, pageSize)
	for number := uint64(root); ; first = leaf.field(fenceAt) {
		if _, err := t.viewLeaf(ctx, number, first, func(page node) { copy(leaf, page) }); err != nil {
			return err
		}
		number = leaf.field(rightAt)
		more := number != none && leaf.field(fenceAt) <= last
		if more {
			t.pool.Prefetch(ctx, number) // It is read while this leaf is visited.
		}
		for i := range leaf.upTo(last) {
			if leaf.key(i) < first {
				continue
			}
			if err := visit(leaf.key(i), leaf.value(i)); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
	}
}
