// Package sorted is a set that keeps its items in order.
package sorted

import "slices"

// maxLeaf bounds what an insertion or a deletion must shift.
const maxLeaf = 128

// A Set is a B-tree of two levels: a sorted list of sorted leaves.
type Set[T any] struct {
	compare func(a, b T) int
	leaves  [][]T // none of them empty, unless it is the only one
}

// New returns an empty set in the given order.
func New[T any](compare func(a, b T) int) Set[T] { return Set[T]{compare, make([][]T, 1)} }

// find returns the place of the item, or where it would go.
func (s *Set[T]) find(item T) (leaf, i int, found bool) {
	leaf, _ = slices.BinarySearchFunc(s.leaves[:len(s.leaves)-1], item, func(leaf []T, item T) int {
		return s.compare(leaf[len(leaf)-1], item)
	})
	i, found = slices.BinarySearchFunc(s.leaves[leaf], item, s.compare)
	return leaf, i, found
}

// Add adds the item, unless it is there.
func (s *Set[T]) Add(item T) {
	leaf, i, found := s.find(item)
	if found {
		return
	}
	items := slices.Insert(s.leaves[leaf], i, item)
	if len(items) == maxLeaf {
		s.leaves = slices.Insert(s.leaves, leaf+1, slices.Clone(items[maxLeaf/2:]))
		items = items[:maxLeaf/2]
	}
	s.leaves[leaf] = items
}

// Remove removes the item, if it is there. It merges neighbouring leaves that have become
// small, so that memory follows the number of items.
func (s *Set[T]) Remove(item T) {
	leaf, i, found := s.find(item)
	if !found {
		return
	}
	s.leaves[leaf] = slices.Delete(s.leaves[leaf], i, i+1)
	for right := min(leaf+1, len(s.leaves)-1); right >= max(leaf, 1); right-- {
		if a, b := s.leaves[right-1], s.leaves[right]; len(a)+len(b) <= maxLeaf/4 || len(a) == 0 || len(b) == 0 {
			s.leaves[right-1] = append(a, b...)
			s.leaves = slices.Delete(s.leaves, right, right+1)
		}
	}
}

// First returns some of the first items, in order, or none if the set is empty. The slice
// is the set's own, and holds until the set changes.
func (s *Set[T]) First() []T { return s.leaves[0] }

// After is First for the items that follow the given one, which need not be in the set.
func (s *Set[T]) After(item T) []T {
	leaf, i, found := s.find(item)
	if found {
		i++
	}
	if i == len(s.leaves[leaf]) && leaf+1 < len(s.leaves) {
		return s.leaves[leaf+1]
	}
	return s.leaves[leaf][i:]
}
