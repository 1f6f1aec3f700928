package key

import (
	"cmp"
	"reflect"
	"unsafe"
)

// An Order sorts keys by their numbers, first to last, and counts in the last.
// For a key that is a file and then a block, that is the order on the disk.
type Order[K comparable] struct{ fields []field }

// OrderOf returns the order of K. It panics with rule 1's error if K is no key.
func OrderOf[K comparable]() Order[K] { return Order[K]{mustLayout[K]().fields} }

// Compare returns -1, 0 or 1 as a comes before b, is b, or comes after it.
func (o Order[K]) Compare(a, b K) int {
	for _, f := range o.fields {
		if c := cmp.Compare(f.rank(unsafe.Pointer(&a)), f.rank(unsafe.Pointer(&b))); c != 0 {
			return c
		}
	}
	return 0
}

// Follows reports whether next is k with one added to its last number. A number
// that wraps round does not follow.
func (o Order[K]) Follows(k, next K) bool {
	n, ok := o.Distance(k, next)
	return ok && n == 1
}

// SameFile reports whether a and b differ in their last number at most.
func (o Order[K]) SameFile(a, b K) bool {
	last := &o.fields[len(o.fields)-1]
	last.set(unsafe.Pointer(&a), last.value(unsafe.Pointer(&b)))
	return a == b
}

// rank is the field's value, shifted so that signed ones compare as unsigned.
func (f field) rank(p unsafe.Pointer) uint64 {
	if f.kind <= reflect.Int64 {
		return f.value(p) ^ 1<<63
	}
	return f.value(p)
}

// Distance returns how far b's last number is beyond a's, if their other numbers are equal.
func (o Order[K]) Distance(a, b K) (n uint64, ok bool) {
	last := &o.fields[len(o.fields)-1]
	from, to := last.rank(unsafe.Pointer(&a)), last.rank(unsafe.Pointer(&b))
	return to - from, to >= from && o.SameFile(a, b)
}

// Add returns k with n added to its last number, which may wrap round.
func (o Order[K]) Add(k K, n uint64) K {
	f := o.fields[len(o.fields)-1]
	f.set(unsafe.Pointer(&k), f.value(unsafe.Pointer(&k))+n)
	return k
}

// set stores as much of the value as the field holds.
func (f field) set(p unsafe.Pointer, value uint64) {
	switch p = unsafe.Add(p, f.offset); f.size {
	case 1:
		*(*uint8)(p) = uint8(value)
	case 2:
		*(*uint16)(p) = uint16(value)
	case 4:
		*(*uint32)(p) = uint32(value)
	default:
		*(*uint64)(p) = value
	}
}

// Runs cuts items, whose keys ascend, into runs of at most so many keys that follow each other.
func Runs[T any, K comparable](o Order[K], items []T, keyOf func(T) K, longest int) (runs [][]T) {
	for len(items) > 0 {
		n := 1
		for n < min(longest, len(items)) && o.Follows(keyOf(items[n-1]), keyOf(items[n])) {
			n++
		}
		runs, items = append(runs, items[:n]), items[n:]
	}
	return runs
}
