package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A bench is one run's settings and output.
type bench struct {
	ctx    context.Context
	out    io.Writer
	timing measure.Options
	sizes  []int
	large  int
	traces string // a folder, or none
	// boost is started by the first race that wants it. noBoost is set if it cannot be built.
	boost   *boostPeer
	noBoost bool
}

func (b *bench) printf(format string, args ...any) { _, _ = fmt.Fprintf(b.out, format, args...) }

// heading starts a table whose columns are the given numbers.
func (b *bench) heading(title string, columns []int) {
	b.printf("\n%-48s", title)
	for _, c := range columns {
		b.printf("%10d", c)
	}
	b.printf("\n")
}

func (b *bench) line(name, format string, values ...float64) {
	b.printf("  %-46s", name)
	for _, v := range values {
		b.printf("%10s", fmt.Sprintf(format, v))
	}
	b.printf("\n")
}

// A grid has the timings of named contestants, with a race for each column.
type grid struct {
	*bench
	names []string
	races [][]measure.Timing
}

// grid runs and prints a race for each column. Every call of field must return
// the same names in the same order.
func (b *bench) grid(title string, columns []int, field func(column int) ([]measure.Contestant, error)) (*grid, error) {
	g := &grid{bench: b}
	for _, column := range columns {
		contestants, err := field(column)
		if err != nil {
			return nil, err
		}
		timings, err := measure.Interleave(b.ctx, b.timing, contestants...)
		if err != nil {
			return nil, err
		}
		g.names, g.races = nil, append(g.races, timings)
		for _, c := range contestants {
			g.names = append(g.names, c.Name)
		}
	}
	b.heading(title+", ns", columns)
	for i, name := range g.names {
		var medians []float64
		for _, race := range g.races {
			medians = append(medians, race[i].Median)
		}
		b.line(name, "%.1f", medians...)
	}
	return g, nil
}

// ratio prints, for each column, the time of the fastest of the rivals over the
// time of one contestant, and the geometric mean of those.
func (g *grid) ratio(label string, rival func(name string) bool, name string) {
	var ratios []float64
	for _, race := range g.races {
		best := -1
		for i, t := range race {
			if rival(g.names[i]) && (best < 0 || t.Median < race[best].Median) {
				best = i
			}
		}
		ratios = append(ratios, measure.Compare(race[best], race[slices.Index(g.names, name)]).Median)
	}
	g.printf("  %-46s", label+" / "+name)
	for _, r := range ratios {
		g.printf("%9.2fx", r)
	}
	g.printf("   mean %.2fx\n", measure.GeoMean(ratios...))
}

// over prints one contestant's time over another's.
func (g *grid) over(rival, name string) {
	g.ratio(rival, func(n string) bool { return n == rival }, name)
}

// leads prints the lead of each of our contestants over the best Go peer as it
// comes, over the best of all if a tuned one took part, and over boost if that did.
func (g *grid) leads() {
	ours := func(name string) bool { return strings.HasPrefix(name, "bufmap") }
	peer := func(name string) bool { return !ours(name) && name != floorName && name != boostName }
	for _, name := range g.names {
		if !ours(name) {
			continue
		}
		g.ratio("best peer", func(n string) bool { return peer(n) && n != tunedName }, name)
		if slices.Contains(g.names, tunedName) {
			g.ratio("  or tuned", peer, name)
		}
		if slices.Contains(g.names, boostName) {
			g.over(boostName, name)
		}
	}
}

func script[K matrix.Key](b *bench, workload string, entries, goroutines int) *matrix.Script[K] {
	w, err := matrix.FindWorkload(workload)
	if err != nil {
		panic(err)
	}
	return matrix.Generate[K](w, matrix.Shape{Entries: entries, Goroutines: goroutines, Seed: b.timing.Seed})
}

// looping returns a contestant that goes round and round a script's parts.
func looping[K comparable](name string, s *matrix.Script[K], play loop[K]) measure.Contestant {
	cursors := make([]matrix.Cursor, len(s.Parts))
	return measure.Contestant{Name: name, WarmUp: s.WarmUp(), Run: measure.Parallel(len(s.Parts), func(part, n int) error {
		return cursors[part].Advance(len(s.Parts[part]), n, func(from, to int) error {
			return check(play(s.Parts[part][from:to]))
		})
	})}
}

// elsewhere returns a contestant in another process, which times its own n operations.
func elsewhere(name string, warmUp int, play func(n int) (time.Duration, error)) measure.Contestant {
	var clock time.Duration
	return measure.Contestant{Name: name, WarmUp: warmUp, Clock: func() time.Duration { return clock }, Run: func(n int) (int, error) {
		took, err := play(n)
		clock += took
		return n, err
	}}
}
