package filecache

import (
	"math/rand/v2"
	"slices"
	"sort"
)

const (
	// A file has a stream for every pagesPerStream of its pages, within these limits. If it
	// remembered more of itself, random reads would often meet by chance.
	pagesPerStream         = 16
	minStreams, maxStreams = 16, 1024

	// reorder is how far apart the reads of one scan may arrive: a megabyte either way.
	reorder = 2 << 20

	// A stream scores a point for each read that adds pages less than one away, and two if it
	// is in exact order and nobody else missed meanwhile, which chance explains less well.
	provenScore = 4

	// A proven stream keeps its place until the table could have turned over so many times.
	idleTurnovers = 8
)

// A stream is a range of a file that has been read without a gap, as far as misses can
// show. Each miss is a stream, and streams that meet are merged. So a scan is one stream
// in whatever order its reads arrive, and several scans are several.
type stream struct {
	span             // its pages
	start, end int64 // its bytes
	unused     int64 // those of them that may not have been read
	score      int

	ahead   int64   // the first page that has not been asked for on its behalf
	window  int64   // the pages of the last one
	windows []*call // those that are held for it

	// seen is the time of its last miss, and asked those of its last requests for a
	// window, the oldest first. Time is counted in the cache's misses.
	seen  uint64
	asked [idleWindows]uint64
	// last is the number of its last miss among the file's.
	last uint64
}

func (s *stream) proven() bool { return s.score >= provenScore }

// streams are those of one file. The cache's lock guards them.
type streams struct {
	all    []*stream // in the order of their ends
	misses uint64
	random rand.PCG
}

// follow notes a read that the pool could not serve, and reads ahead if that is due.
func (f *File) follow(r request, waits []wait) {
	c, ss, pages := f.cache, &f.streams, f.grid.spanOf(r)
	// A hint says how far the reader will go, so it needs no read-ahead.
	if c.windows.largest == 0 || !slices.ContainsFunc(waits, func(w wait) bool { return !w.hinted }) {
		return
	}
	c.windows.now++
	ss.misses++
	now := c.windows.now
	s := &stream{span: pages, start: r.offset, end: r.end(), ahead: pages.to}
	for i := range s.asked {
		s.asked[i] = now
	}

	// The streams from i up to j become one with the read.
	j := sort.Search(len(ss.all), func(i int) bool { return ss.all[i].end > r.end() })
	i := j
	for ; i > 0 && f.reaches(ss.all[i-1], pages.from); i-- {
		s = f.merge(ss.all[i-1], s)
	}
	advanced, called := i < j, slices.ContainsFunc(waits, wait.isOwn)
	for ; j < len(ss.all) && ss.all[j].end-r.end() <= reorder; j++ {
		// Within another stream, a read that goes on or calls is a second reader, not a late read.
		next := ss.all[j]
		if (called || advanced) && next.from < pages.from && next.start <= s.start || !f.reaches(s, next.from) {
			break
		}
		s = f.merge(s, next)
	}
	s.seen, s.last = now, ss.misses
	ss.all = slices.Replace(ss.all, i, j, s)
	ss.evict(min(max(f.grid.pages/pagesPerStream, minStreams), maxStreams), s)

	// Rule 6.
	for k := len(s.windows) - 1; k >= 0; k-- {
		if _, to := s.windows[k].extent(); to <= s.end {
			c.release(s.windows[k])
		}
	}
	// A window that is shorter than the reads would only split their calls.
	if f.grid.pageAt(int64(len(r.p))) > c.windows.largest {
		return
	}
	// A read that comes early is not yet part of its stream, but is in one of its windows.
	if w := waits[len(waits)-1]; w.file == f && w.stream != nil && w.stream != s && r.end()-w.stream.end <= reorder {
		f.readAhead(w.stream, pages.to)
	}
	if advanced {
		f.readAhead(s, s.to)
	}
}

// reaches reports whether whatever lies between s and a page could have been read without a miss.
func (f *File) reaches(s *stream, page int64) bool {
	if page > s.ahead {
		return false
	}
	for between := s.to; between < page; between++ {
		if !f.isCached(between) {
			return false
		}
	}
	return true
}

// merge adds b to a, which reaches it and ends no later.
func (f *File) merge(a, b *stream) *stream {
	if (b.to > a.to || b.from < a.from) && b.start-a.end < f.grid.pageSize {
		a.score++
		if a.last+1 == f.streams.misses && b.start <= f.grid.start(a.to) && b.from >= a.to-1 {
			a.score++
		}
	}
	a.score = min(a.score+b.score, provenScore)
	a.unused += b.unused + max(b.from-a.to, 0)*f.grid.pageSize
	a.span, a.start, a.end = span{min(a.from, b.from), b.to}, min(a.start, b.start), b.end
	if b.window > 0 && b.ahead > a.ahead {
		a.window, a.asked = b.window, b.asked
	}
	a.ahead = max(a.ahead, b.ahead)
	for _, cl := range b.windows {
		cl.stream = a
	}
	a.windows = append(a.windows, b.windows...)
	return a
}

// evict forgets a stream if there are too many. The victim is a random one, or the newest
// if that is a scan under way. To evict the oldest would cost each of too many cursors its
// place just before its turn.
func (ss *streams) evict(limit int64, newest *stream) {
	if int64(len(ss.all)) <= limit {
		return
	}
	i := int(ss.random.Uint64() % uint64(len(ss.all)))
	if s := ss.all[i]; s.proven() && ss.misses-s.last < idleTurnovers*uint64(limit) {
		i = slices.Index(ss.all, newest)
	}
	ss.all = slices.Delete(ss.all, i, i+1)
}
