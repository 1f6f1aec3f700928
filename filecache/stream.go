package filecache

import "slices"

const (
	// maxStreams is how many readers of one file are followed. Random reads push out
	// one that has read-ahead only if such have all places but the latest few.
	maxStreams    = 64
	latestStreams = 16

	// A stream scores a point for each new page that it reaches, and two if nobody
	// else missed meanwhile, which chance explains less well.
	provenScore = 4

	firstWindow = 4 // pages
)

// A stream is a reader that may be sequential. It is known by its offset alone, and
// is guarded by the cache's lock.
type stream struct {
	offset int64 // where its last miss ended
	ahead  int64 // the first page that has not been asked for on its behalf
	score  int
	window int64 // the pages of the last one

	// seen is the time of its last miss, and asked those of its last requests for a
	// window, the oldest first. Time is counted in the cache's misses.
	seen  uint64
	asked [3]uint64
}

func (s *stream) proven() bool { return s.score >= provenScore }

// restart makes s prove itself again, after its window has failed.
func (s *stream) restart(g *grid) { s.score, s.window, s.ahead = 0, 0, g.pageAt(s.offset-1)+1 }

// follow notes a read that missed, reads ahead if that is due, and reports whether
// the read goes on from an earlier one.
func (f *File) follow(r request, after *errands) bool {
	pages, ws := f.grid.spanOf(r), &f.cache.windows
	ws.now++
	i := slices.IndexFunc(f.streams, func(s *stream) bool { return f.continues(s, r) })
	if i < 0 {
		f.addStream(&stream{offset: r.end(), ahead: pages.to, asked: [...]uint64{ws.now, ws.now, ws.now}})
		return false
	}
	s := f.streams[i]
	copy(f.streams[1:], f.streams[:i])
	f.streams[0] = s
	if pages.to > s.ahead && !s.proven() {
		s.score += 2 - min(i, 1)
	}
	s.offset, s.ahead, s.seen = r.end(), max(s.ahead, pages.to), ws.now
	// The next window starts when the stream enters the last. One that is shorter than
	// the reads would only split their calls.
	if s.proven() && s.ahead-pages.to < max(s.window, 1) && s.ahead < f.grid.pages &&
		f.grid.pageAt(int64(len(r.p))) <= ws.largest {
		f.readAhead(s, pages.len(), after)
	}
	return true
}

// continues reports whether r could be the next miss of s: it goes further, and
// whatever lies between could have been read without one.
func (f *File) continues(s *stream, r request) bool {
	g := &f.grid
	if r.end() <= s.offset || r.offset < s.offset-g.pageSize || r.offset > g.start(s.ahead) {
		return false
	}
	for page, first := g.pageAt(s.offset-1)+1, g.pageAt(r.offset); page < first; page++ {
		if !f.pages.has(f.key(page)) {
			return false
		}
	}
	return true
}

func (f *File) addStream(s *stream) {
	if len(f.streams) == maxStreams {
		oldest := maxStreams - 1
		for oldest > latestStreams && f.streams[oldest].proven() {
			oldest--
		}
		if f.streams[oldest].proven() {
			oldest = maxStreams - 1
		}
		f.streams = slices.Delete(f.streams, oldest, oldest+1)
	}
	f.streams = slices.Insert(f.streams, 0, s)
}

// readAhead makes the next window of s, whose last read had so many pages.
func (f *File) readAhead(s *stream, read int64, after *errands) {
	ws := &f.cache.windows
	s.window = ws.grant(s, min(max(2*s.window, 2*read, firstWindow), f.grid.pages-s.ahead), after)
	for end := s.ahead + s.window; s.ahead < end; {
		listed, part := f.flightAt(span{s.ahead, end})
		s.ahead = part.to
		if listed != nil {
			continue
		}
		if part = f.trim(part); part.len() > 0 {
			fl := f.newFlight(part)
			f.list(fl)
			ws.hold(fl, s)
			after.fly = append(after.fly, fl)
		}
	}
}

// trim takes the cached pages off the ends of s. Those within are not worth a call.
func (f *File) trim(s span) span {
	for s.len() > 0 && f.pages.has(f.key(s.from)) {
		s.from++
	}
	for s.len() > 0 && f.pages.has(f.key(s.to-1)) {
		s.to--
	}
	return s
}
