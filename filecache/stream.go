package filecache

import (
	"math/rand/v2"
	"slices"
	"sort"
)

const (
	// An object has a stream for every pagesPerStream of its pages, within these limits.
	// With more, random reads would often land beside one by chance.
	pagesPerStream         = 16
	minStreams, maxStreams = 16, 1024

	// reorder is how far apart the reads of one scan may arrive: a megabyte either way.
	reorder = 2 << 20

	// A read that adds pages to a stream scores gapScore if it skips a page or more, nextScore
	// if it is in exact order and the object's very next miss, and otherwise nearScore.
	gapScore, nearScore, nextScore = 1, 2, 4
	provenScore                    = 8   // A stream with this score is taken for a scan.
	chanceOdds                     = 128 // A random read passes isSoon about once in so many.

	// evict spares a proven stream for this many misses, times the object's limit of streams.
	idleTurnovers = 8

	// A scan of every other page has nothing to spare under rule 7. It may still read ahead by
	// one part in leastShare of what it has read.
	leastShare = 4
)

// A stream is a range of an object that one scan seems to have gone through. Each miss
// is a stream, and streams that meet are merged. So a scan is one stream in whatever order
// its reads arrive, and several scans are several.
type stream struct {
	span             // its pages
	start, end int64 // its bytes
	unseen     int64 // the pages for which no read was seen
	wasted     int64 // the pages that read-ahead fetched for nothing, or would have
	score      int

	ahead   int64   // the first page that has not been asked for on its behalf
	window  int64   // the pages of its last window
	windows []*call // those that are attached to it

	// seen is the time of its last miss, and asked those of its last requests for a
	// window, the oldest first. Time is windows.now.
	seen  uint64
	asked [idleWindows]uint64
	// last is the number of its last miss among the object's.
	last uint64
}

func (s *stream) proven() bool { return s.score >= provenScore }

// spare returns by how many the pages that the stream has read outnumber those it wasted.
func (s *stream) spare() int64 { return s.len() - s.unseen - s.wasted }

// limit returns the page at which the stream's read-ahead must stop (rule 7).
func (s *stream) limit(g *grid) int64 {
	read := s.end - s.start - s.unseen*g.pageSize
	// The bytes of its first page that the stream passed over are wasted too.
	earned := max(read-s.wasted*g.pageSize-(s.start-g.start(s.from)), 0)
	if s.spare() >= 0 {
		earned = max(earned, read/leastShare)
	}
	if earned >= g.size-s.end {
		return g.pages
	}
	return g.pageAt(s.end + earned)
}

// streams are those of one object. The cache's lock guards them.
type streams struct {
	all    []*stream // in the order of their ends
	misses uint64
	random rand.PCG
}

// follow adds a read that missed to the object's streams. serving is the call that has
// its last missing page, or nil. It returns the read's stream, and whether the read has
// taken an existing stream further.
func (f *File) follow(r request, serving *call) (s *stream, advanced bool) {
	ws, ss, pages := &f.cache.windows, &f.object.streams, f.grid.spanOf(r)
	ws.now++
	ss.misses++
	s = &stream{span: pages, start: r.offset, end: r.end(), ahead: pages.to}
	for i := range s.asked {
		s.asked[i] = ws.now
	}

	// A read in a window continues that window's stream, and takes in any that lie between.
	inWindow := serving != nil && serving.stream != nil && f.isSoon(serving.stream, 1)

	// The streams from i up to j become one with the read. First come those behind it.
	j := sort.Search(len(ss.all), func(i int) bool { return ss.all[i].end > r.end() })
	i := j
	for ; i > 0; i-- {
		behind := ss.all[i-1]
		continues := behind.to >= pages.from || inWindow && behind.end >= serving.stream.end
		if !continues && (i < j || !f.maySkip(behind, pages.from)) {
			break
		}
		s = f.merge(behind, s)
	}
	advanced = i < j
	// Then those ahead of it, if it came late.
	for ; j < len(ss.all) && ss.all[j].end-r.end() <= reorder && ss.all[j].from <= s.to; j++ {
		next := ss.all[j]
		if next.from < pages.from && next.start <= s.start {
			if advanced || !f.isSoon(next, 1) || serving == nil && next.wasted == 0 {
				break // The read lies within next, but is a second reader's and not a late one.
			}
			filled := min(pages.len(), next.unseen, next.wasted) // These were no gap after all.
			next.unseen, next.wasted = next.unseen-filled, next.wasted-filled
		}
		s = f.merge(s, next)
	}
	s.seen, s.last = ws.now, ss.misses
	ss.all = slices.Replace(ss.all, i, j, s)
	ss.evict(min(max(f.grid.pages/pagesPerStream, minStreams), maxStreams), s)
	return s, advanced
}

// maySkip reports whether a read at the given page continues s across a gap. It does within
// the stream's read-ahead, and beyond that if the stream will still have read half its pages.
func (f *File) maySkip(s *stream, page int64) bool {
	gap := page - s.to
	return page <= s.ahead && f.isSoon(s, 1) || gap <= min(s.spare(), f.cache.windows.largest) && f.isSoon(s, gap)
}

// isSoon reports whether a miss so many pages from the end of s has come too soon after
// the stream's last to be chance. Given time, random readers land everywhere.
func (f *File) isSoon(s *stream, distance int64) bool {
	return int64(f.object.streams.misses-s.last-1) <= f.grid.pages/chanceOdds/distance
}

// merge adds b to a, which ends no later.
func (f *File) merge(a, b *stream) *stream {
	g := &f.grid
	switch {
	case b.to == a.to || b.from < a.from: // A read within a stream adds no pages.
	case b.start-a.end >= g.pageSize:
		a.score += gapScore
	case a.last+1 == f.object.streams.misses && b.start <= g.start(a.to) && b.from >= a.to-1:
		a.score += nextScore
	default:
		a.score += nearScore
	}
	a.score = min(a.score+b.score, provenScore)
	if b.from < a.to-1 { // Two scans of the same pages must not count a gap twice.
		a.unseen, a.wasted = max(a.unseen, b.unseen), max(a.wasted, b.wasted)
	} else {
		a.unseen, a.wasted = a.unseen+b.unseen, a.wasted+b.wasted
	}
	for page := a.to; page < b.from; page++ {
		a.unseen++
		if !f.isCached(page) { // A cached page may have been a hit, and costs nothing.
			a.wasted++
		}
	}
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

// evict forgets a stream if there are too many. The victim is a random one, but if that is
// a scan under way, the newest goes in its place. LRU would fail when too many cursors take
// turns: it would forget each just before its next read.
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
