package smgr

import (
	"slices"
	"strconv"
	"strings"
)

var forkSuffixes = [...]string{MainFork: "", FreeSpaceFork: "_fsm", VisibilityFork: "_vm", InitFork: "_init"}

const (
	forkCount   = len(forkSuffixes)
	markerInfix = "short."
)

// A series is one fork's segments, or its markers, which are numbered by block.
type series struct {
	relation, fork uint32
	markers        bool
}

// name returns the name of the series' file n.
func (s series) name(n int64) string {
	name := decimal(s.relation) + forkSuffixes[s.fork]
	switch {
	case s.markers:
		return name + "." + markerInfix + strconv.FormatInt(n, 10)
	case n > 0:
		return name + "." + strconv.FormatInt(n, 10)
	}
	return name
}

// parseName accepts only what name returns, so no other file is ever touched.
func parseName(name string) (s series, n int64, ok bool) {
	stem, number, _ := strings.Cut(name, ".")
	suffix := strings.TrimLeft(stem, "0123456789")
	fork := slices.Index(forkSuffixes[:], suffix)
	relation, err := strconv.ParseUint(strings.TrimSuffix(stem, suffix), 10, 32)
	if fork < 0 || err != nil {
		return s, 0, false
	}
	s = series{relation: uint32(relation), fork: uint32(fork)}
	if number, s.markers = strings.CutPrefix(number, markerInfix); number != "" {
		n, err = strconv.ParseInt(number, 10, 64)
	}
	return s, n, err == nil && n >= 0 && n < maxPages && s.name(n) == name
}

func decimal(n uint32) string { return strconv.FormatUint(uint64(n), 10) }
