package slrucore

import (
	"os"
	"slices"
)

// findLatest returns the last page of the newest of the segments, or noPage.
func (s *store) findLatest(segments []int64, precedes func(a, b int64) bool) int64 {
	if len(segments) == 0 {
		return noPage
	}
	segment := newestSegment(segments, precedes)
	// If the file is empty or cannot be sized, its first page is the safe answer: an
	// older latest page only makes Truncate refuse more.
	pages := int64(1)
	if info, err := os.Stat(s.folder.Path(s.naming.name(segment))); err == nil {
		pages = min(max((info.Size()+PageSize-1)/PageSize, 1), SegmentPages)
	}
	return firstPage(segment) + pages - 1
}

// newestSegment goes round the segments by number, to the one that does not precede
// the next. In a ring of 0000 to 001F, with the files 0000, 0001, 001E and 001F, that
// is 0001.
//
// In a log that fills over half of its ring every segment precedes the next, and the
// newest is the one before the widest gap.
func newestSegment(segments []int64, precedes func(a, b int64) bool) int64 {
	slices.Sort(segments)
	lowest, highest := segments[0], segments[len(segments)-1]
	newest, widest := highest, lowest+1 // The gap over the ring's end is at least this wide.
	for i, segment := range segments[:len(segments)-1] {
		next := segments[i+1]
		if !precedes(firstPage(segment), firstPage(next)) {
			return segment
		}
		if next-segment > widest {
			newest, widest = segment, next-segment
		}
	}
	if !precedes(firstPage(highest), firstPage(lowest)) {
		return highest
	}
	return newest
}
