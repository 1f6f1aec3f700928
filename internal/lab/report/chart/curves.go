package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Curves is a [Chart] in which each series has a manner of its own.
type Curves struct {
	Caption
	X, Y   Axis
	Series []Curve
	Guides []Guide
	// Wide makes the picture as wide as two, for one that has the page to itself.
	Wide bool
}

// A Curve is a series and how it is drawn.
type Curve struct {
	Series
	Manner Manner
}

// A Manner is a way to draw a series.
type Manner int

// The manners.
const (
	Joined Manner = iota // markers on a line
	Dots                 // markers alone
	Smooth               // a line alone
	Level                // a dashed line, for a figure that does not depend on X
)

// Curves returns the chart with one manner for all its series.
func (c Chart) Curves() Curves {
	out := Curves{Caption: Caption{Title: c.Title}, X: c.X, Y: c.Y, Guides: c.Guides}
	for _, s := range c.Series {
		if c.Scatter {
			out.Series = append(out.Series, Curve{s, Dots})
		} else {
			out.Series = append(out.Series, Curve{s, Joined})
		}
	}
	return out
}

// Drawable returns the chart without what its axes cannot show, as a list of
// one drawing, or of none if no point is left.
func (c Curves) Drawable() []Drawing {
	var kept []Curve
	for _, s := range c.Series {
		s.Points = slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !c.X.shows(p.X) || !c.Y.shows(p.Y) })
		for i, p := range s.Points {
			if p.Low == 0 && p.High == 0 || !c.Y.shows(p.Low) || !c.Y.shows(p.High) {
				s.Points[i].Low, s.Points[i].High = p.Y, p.Y
			}
		}
		if len(s.Points) > 0 {
			kept = append(kept, s)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	c.Series = kept
	c.Guides = slices.DeleteFunc(slices.Clone(c.Guides), func(g Guide) bool { return !c.X.shows(g.X) })
	return []Drawing{c}
}

func (c Curves) picture(markers glyphs) picture {
	p := picture{Caption: c.Caption, plot: plot.New(), width: pictureWidth, height: 250}
	if c.Wide {
		p.width, p.height = 2*p.width, 1.25*p.height
	}
	p.plot.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: faint, Width: 0.75}})
	for _, s := range c.Series {
		c.add(&p, s, markers.of(s.Name))
	}
	if !c.Y.Log {
		p.plot.Y.Min = min(p.plot.Y.Min, 0) // Small differences should look small.
	}
	c.Y.setVertical(p.plot, p.height)
	p.addGuides(c.X, c.Guides)
	c.X.setHorizontal(p.plot, c.valuesTried(), p.room()-besideAxis)
	return p
}

func (c Curves) add(p *picture, s Curve, marker draw.GlyphStyle) {
	var places plotter.XYs
	intervals := &plotter.YErrorBars{LineStyle: draw.LineStyle{Color: marker.Color, Width: 1}, CapWidth: 5}
	for _, point := range s.Points {
		at := plotter.XY{X: c.X.place(point.X), Y: c.Y.place(point.Y)}
		places = append(places, at)
		if point.Low != point.High {
			intervals.XYs = append(intervals.XYs, at)
			intervals.YErrors = append(intervals.YErrors, struct{ Low, High float64 }{at.Y - c.Y.place(point.Low), c.Y.place(point.High) - at.Y})
		}
	}
	p.plot.Add(intervals)
	entry := legendEntry{name: s.Name}
	if s.Manner != Dots {
		line := &plotter.Line{XYs: places, LineStyle: draw.LineStyle{Color: marker.Color, Width: 1.5}}
		if s.Manner == Level {
			line.Dashes = []vg.Length{5, 3}
		}
		p.plot.Add(line)
		entry.samples = append(entry.samples, line)
	}
	if s.Manner != Smooth {
		dots := &plotter.Scatter{XYs: places, GlyphStyle: marker}
		p.plot.Add(dots)
		entry.samples = append(entry.samples, dots)
	}
	if s.Name != "" {
		p.legend = append(p.legend, entry)
	}
}

// valuesTried returns the values of X, if they are few enough for a tick each.
func (c Curves) valuesTried() []float64 {
	few := 10
	if c.Wide {
		few *= 2
	}
	var xs []float64
	for _, s := range c.Series {
		for _, point := range s.Points {
			xs = append(xs, point.X)
		}
	}
	slices.Sort(xs)
	if xs = slices.Compact(xs); len(xs) > few {
		return nil
	}
	return xs
}
