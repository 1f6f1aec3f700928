package optimistic

// A view is a move at one moment: the tables that a map had, and which keys were in
// which. A reader may go on using it for as long as its call lasts (O9).
type view[K comparable] struct {
	tables   [2]*table[K] // the same twice, if the boundary is zero
	boundary uint64
}

func (m *move[K]) view() view[K] {
	boundary := m.boundary.Load()
	return view[K]{[2]*table[K]{m.tables[0], m.tables[min(boundary, 1)]}, boundary}
}

func (v *view[K]) tableOf(h hash[K]) *table[K] { return v.tables[(uint64(h)>>32-v.boundary)>>63] }

// buckets returns the number of buckets in the view's tables, taken end to end.
func (v *view[K]) buckets() uintptr {
	if v.boundary == 0 {
		return v.tables[0].buckets
	}
	return v.tables[0].buckets + v.tables[1].buckets
}

// bucketAt returns the table and the bucket of one of those.
func (v *view[K]) bucketAt(i uintptr) (*table[K], uintptr) {
	if first := v.tables[0].buckets; i >= first {
		return v.tables[1], i - first
	}
	return v.tables[0], i
}
