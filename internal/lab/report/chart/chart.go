// Package chart draws curves and bars with gonum/plot, as SVG that can stand alone.
package chart

// A Chart is a set of curves, or of labelled points, over two axes.
type Chart struct {
	Title string
	X, Y  Axis
	// Scatter draws each point alone, where the default joins a series' points.
	Scatter bool
	Series  []Series
	Guides  []Guide
}

// An Axis has a label that includes its unit, such as "time (ns per lookup)".
type Axis struct {
	Label string
	Log   bool
}

// A Series is one contestant's points, in order of X.
type Series struct {
	Name   string
	Points []Point
}

// A Point has an interval round Y unless Low and High are both zero.
type Point struct{ X, Y, Low, High float64 }

// A Guide is a vertical line, such as a crossover. Its label stands in the legend.
type Guide struct {
	X     float64
	Label string
}

// Add appends a point to the named series, which it makes if need be.
func (c *Chart) Add(series string, p Point) {
	for i := range c.Series {
		if c.Series[i].Name == series {
			c.Series[i].Points = append(c.Series[i].Points, p)
			return
		}
	}
	c.Series = append(c.Series, Series{series, []Point{p}})
}
