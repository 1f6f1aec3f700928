// Package deque is a double-ended queue in a circular buffer.
package deque

// A Deque grows as needed, and never shrinks. The zero value is empty.
type Deque[T any] struct {
	items       []T // a power of two of them
	front, size int
}

// Len returns the number of items.
func (d *Deque[T]) Len() int { return d.size }

// At returns item i from the front, of which there must be one.
func (d *Deque[T]) At(i int) *T { return &d.items[(d.front+i)&(len(d.items)-1)] }

// PushBack adds a last item.
func (d *Deque[T]) PushBack(item T) {
	d.grow()
	*d.At(d.size - 1) = item
}

// PushFront adds a first item.
func (d *Deque[T]) PushFront(item T) {
	d.grow()
	d.front = (d.front - 1) & (len(d.items) - 1)
	*d.At(0) = item
}

// PopFront removes the first item, if there is one.
func (d *Deque[T]) PopFront() (item T, ok bool) {
	if d.size == 0 {
		return item, false
	}
	item, *d.At(0) = *d.At(0), item
	d.front, d.size = (d.front+1)&(len(d.items)-1), d.size-1
	return item, true
}

// Keep removes the items that are not wanted, and leaves the others in their order.
func (d *Deque[T]) Keep(wanted func(T) bool) {
	for range d.size {
		if item, _ := d.PopFront(); wanted(item) {
			d.PushBack(item)
		}
	}
}

// grow adds a place at the back.
func (d *Deque[T]) grow() {
	if old := d.items; d.size == len(old) {
		d.items = make([]T, max(2*len(old), 4))
		copy(d.items[copy(d.items, old[d.front:]):], old[:d.front])
		d.front = 0
	}
	d.size++
}
