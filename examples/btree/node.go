package main

import "encoding/binary"

// A node is a page of the tree: a header, then entries in the order of their keys.
// A leaf's entries are the tree's. An inner node's each have a child's page number,
// and the lowest key that can be under it. A page of zeros is an empty leaf.
//
// Each node also points to its right neighbour, and has the lowest key that belongs
// there, as in Lehman and Yao's B-link tree. A split moves keys only to the right,
// so whoever comes too late for it can follow them, and a reader needs only one
// page at a time.
type node []byte

const (
	pageSize = 4096

	// The header's fields, by offset.
	levelAt  = 0 // 0 for a leaf
	countAt  = 8
	rightAt  = 16 // none at the end of a level
	fenceAt  = 24 // the right neighbour's lowest key
	headSize = 32

	entrySize    = 16
	checksumSize = 4 // at the end of the page, and the store's
	maxEntries   = (pageSize - headSize - checksumSize) / entrySize

	// The root is always the first page, so no node points to that.
	root, none = 0, 0
)

func (n node) field(at int) uint64      { return binary.LittleEndian.Uint64(n[at:]) }
func (n node) set(at int, value uint64) { binary.LittleEndian.PutUint64(n[at:], value) }

func entryAt(i int) int { return headSize + i*entrySize }

func (n node) count() int         { return int(n.field(countAt)) }
func (n node) key(i int) uint64   { return n.field(entryAt(i)) }
func (n node) value(i int) uint64 { return n.field(entryAt(i) + 8) }
func (n node) isLeaf() bool       { return n.field(levelAt) == 0 }
func (n node) isFull() bool       { return n.count() == maxEntries }

// upTo returns the number of entries whose keys are at most key.
func (n node) upTo(key uint64) int {
	low, high := 0, n.count()
	for low < high {
		if middle := (low + high) / 2; n.key(middle) <= key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// toward returns the next page on the way to key, or none if this is its leaf.
func (n node) toward(key uint64) uint64 {
	switch right := n.field(rightAt); {
	case right != none && key >= n.field(fenceAt):
		return right
	case n.isLeaf():
		return none
	}
	return n.value(n.upTo(key) - 1)
}

func (n node) lookup(key uint64) (value uint64, found bool) {
	if i := n.upTo(key) - 1; i >= 0 && n.key(i) == key {
		return n.value(i), true
	}
	return 0, false
}

// put adds or replaces an entry, or reports that there is no room.
func (n node) put(key, value uint64) bool {
	i := n.upTo(key)
	switch {
	case i > 0 && n.key(i-1) == key:
		i--
	case n.isFull():
		return false
	default:
		copy(n[entryAt(i+1):], n[entryAt(i):entryAt(n.count())])
		n.set(countAt, uint64(n.count()+1))
	}
	n.set(entryAt(i), key)
	n.set(entryAt(i)+8, value)
	return true
}

// split moves the upper half of the entries to a new right neighbour, which has the
// given page number, and returns the lowest key of those.
func (n node) split(right node, number uint64) (fence uint64) {
	kept := n.count() / 2
	copy(right, n[:headSize])
	copy(right[headSize:], n[entryAt(kept):entryAt(n.count())])
	right.set(countAt, uint64(n.count()-kept))
	n.set(countAt, uint64(kept))
	n.set(rightAt, number)
	n.set(fenceAt, right.key(0))
	return right.key(0)
}

// pushDown moves the root's entries to a new page, which becomes its only child.
func (n node) pushDown(child node, number uint64) {
	copy(child, n)
	n.set(levelAt, n.field(levelAt)+1)
	n.set(countAt, 0)
	n.put(0, number)
}
