package filecache

import "math/bits"

// A span is a file's pages from one up to another.
type span struct{ from, to int64 }

func (s span) len() int64 { return s.to - s.from }

const (
	// A read or a hint of maxCall bytes comes in one call. That call is up to two pages
	// longer, since its ends are rounded out to whole pages.
	maxCall = 8 << 20
	// maxGaps is the most calls for a piece of that length. Beyond that it is better to
	// read the cached pages between them again.
	maxGaps = 16
)

// gaps cuts s into pieces of the given length, and appends the spans of each that are
// to be read. It calls cached once for each page.
func gaps(missing []span, s span, length int64, cached func(page int64) bool) []span {
	for page := s.from; page < s.to; {
		first := len(missing)
		for end := page + min(length, s.to-page); page < end; page++ {
			switch last := len(missing) - 1; {
			case cached(page):
			case last >= first && missing[last].to == page:
				missing[last].to++
			default:
				missing = append(missing, span{page, page + 1})
			}
		}
		if len(missing)-first > maxGaps {
			missing[first].to = missing[len(missing)-1].to
			missing = missing[:first+1]
		}
	}
	return missing
}

// A grid cuts a file into pages. Nothing in it overflows, whatever the size.
type grid struct {
	size, pages, pageSize int64
	shift                 int   // the logarithm of pageSize, or -1 if that is not whole
	longestCall           int64 // in pages
}

func newGrid(size int64, pageSize int) grid {
	g := grid{size: size, pageSize: int64(pageSize), shift: -1, longestCall: int64(maxCall/pageSize + 2)}
	if pageSize&(pageSize-1) == 0 {
		g.shift = bits.TrailingZeros(uint(pageSize))
	}
	if size > 0 {
		g.pages = g.pageAt(size-1) + 1
	}
	return g
}

func (g *grid) pageAt(offset int64) int64 {
	if g.shift >= 0 {
		return offset >> (g.shift & 63)
	}
	return offset / g.pageSize
}

// start returns the offset of a page, or the file's size if it has no such page.
func (g *grid) start(page int64) int64 {
	if page >= g.pages {
		return g.size
	}
	return page * g.pageSize
}

// A request is the bytes that a read wants. There is at least one, and all are in the file.
type request struct {
	p      []byte
	offset int64
}

func (r request) end() int64 { return r.offset + int64(len(r.p)) }

func (g *grid) spanOf(r request) span { return span{g.pageAt(r.offset), g.pageAt(r.end()-1) + 1} }

// part returns as much of r as lies in s. The two must overlap.
func (g *grid) part(r request, s span) request {
	from, to := max(r.offset, g.start(s.from)), min(r.end(), g.start(s.to))
	return request{r.p[from-r.offset : to-r.offset], from}
}
