package trace

import "math/bits"

// A pageSize is the size of a trace's pages, as far as it is known.
type pageSize struct {
	bytes   int64
	assumed bool
}

// learn takes the size that a trace tells, unless one is known already.
func (p *pageSize) learn(bytes int64) {
	if p.assumed {
		*p = pageSize{bytes: bytes}
	}
}

// span returns the pages that a range of bytes touches.
func (p *pageSize) span(offset, size uint64) (first, count uint64) {
	first = offset / uint64(p.bytes)
	if size == 0 {
		return first, 0
	}
	return first, (offset+size-1)/uint64(p.bytes) - first + 1
}

// plainPageSize returns the page size that some reads show, or 0. It is the
// smallest power of two that is a common size for one buffer, provided that
// nearly all bytes are read in whole pages of it. So neither a look at a file's
// header nor a read of several pages hides it.
func plainPageSize(reads []fileRead) int64 {
	const (
		smallest, largest = 512, 64 << 10
		// A size is common from one read in so many, and this share of the bytes may be in odd reads.
		commonOneIn, oddShare = 100, 0.1
	)
	votes := map[uint64]int{}
	for _, r := range reads {
		if size := r.size / max(1, r.buffers); bits.OnesCount64(size) == 1 && r.offset%size == 0 {
			votes[size]++
		}
	}
	for size := uint64(smallest); size <= largest; size *= 2 {
		if votes[size] == 0 || votes[size]*commonOneIn < len(reads) {
			continue
		}
		var all, odd float64
		for _, r := range reads {
			if all += float64(r.size); (r.offset|r.size)%size != 0 {
				odd += float64(r.size)
			}
		}
		if odd <= oddShare*all {
			return int64(size)
		}
	}
	return 0
}

// postgresPageSize is plainPageSize for relation files, which are only ever read
// in whole pages. Few servers are built with larger pages than the default, and
// many read several at a time, so that takes more than a few reads to show.
func postgresPageSize(reads []fileRead) int64 {
	const smallest, largest, enough = 1 << 10, 32 << 10, 8
	var all uint64
	for _, r := range reads {
		all |= r.offset | r.size
	}
	size := all & -all
	if size < smallest || size > largest || size > defaultPageSize && len(reads) < enough {
		return 0
	}
	return int64(size)
}
