package report

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// curves is a [Chart] in which each series has a manner of its own.
type curves struct {
	caption
	x, y   Axis
	series []curve
	marks  []Mark
	looks  looks // set for drawing
}

type curve struct {
	Series
	manner manner
}

type manner int

const (
	joined manner = iota // markers on a line
	dots                 // markers alone
	smooth               // a line alone
	level                // a dashed line, for a figure that does not depend on X
)

func (c Chart) curves() curves {
	out := curves{caption: caption{title: c.Title}, x: c.X, y: c.Y, marks: c.Marks}
	for _, s := range c.Series {
		if c.Scatter {
			out.series = append(out.series, curve{s, dots})
		} else {
			out.series = append(out.series, curve{s, joined})
		}
	}
	return out
}

// drawable returns the chart without what its axes cannot show, as a list of
// one drawing, or of none if no point is left.
func (c curves) drawable() []drawing {
	var kept []curve
	for _, s := range c.series {
		s.Points = slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !c.x.shows(p.X) || !c.y.shows(p.Y) })
		for i, p := range s.Points {
			if p.Low == 0 && p.High == 0 || !c.y.shows(p.Low) || !c.y.shows(p.High) {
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
	c.series = kept
	c.marks = slices.DeleteFunc(slices.Clone(c.marks), func(m Mark) bool { return !c.x.shows(m.X) })
	slices.SortStableFunc(c.marks, func(a, b Mark) int { return cmp.Compare(a.X, b.X) })
	return []drawing{c}
}

func (c curves) picture(l looks) picture {
	const height = 250
	c.looks = l
	p := picture{caption: c.caption, plot: newPlot(), height: height}
	c.setAxes(p.plot, height)
	rules := plotter.NewGrid()
	rules.Vertical.Color, rules.Horizontal = nil, draw.LineStyle{Color: faint, Width: 0.75}
	p.plot.Add(rules, c)
	for _, s := range c.series {
		if m := l.of(s.Name); s.Name != "" {
			p.legend = append(p.legend, legendEntry{s.Name, func(canvas draw.Canvas, at vg.Point) { s.drawKey(canvas, m, at) }})
		}
	}
	if len(c.marks) > 0 {
		p.height += lineHeight
	}
	if c.numbersMarks() {
		for i, m := range c.marks {
			p.legend = append(p.legend, legendEntry{m.Label, func(canvas draw.Canvas, at vg.Point) {
				writeCentred(canvas, at.Sub(vg.Point{Y: lineHeight/2 - 3}), markNumber(i))
			}})
		}
	}
	return p
}

// setAxes starts a linear Y axis at zero, so that small differences look
// small. It puts X's ticks at the values that were tried, if those are few.
func (c curves) setAxes(p *plot.Plot, height vg.Length) {
	const fewValues = 10
	var xs, ys []float64
	for _, s := range c.series {
		for _, point := range s.Points {
			xs, ys = append(xs, point.X), append(ys, point.Low, point.Y, point.High)
		}
	}
	slices.Sort(xs)
	ticks := slices.Compact(slices.Clone(xs))
	for _, m := range c.marks {
		xs = append(xs, m.X)
	}
	if !c.y.Log {
		ys = append(ys, 0)
	}
	across := spanOf(xs).padded(c.x.Log)
	if len(ticks) > fewValues || c.series[0].manner == dots {
		ticks = across.roundValues(c.x.Log)
	}
	c.x.setHorizontal(p, across, ticks)
	c.y.setVertical(p, spanOf(ys).padded(c.y.Log), height)
}

// Plot implements [plot.Plotter].
func (c curves) Plot(canvas draw.Canvas, p *plot.Plot) {
	across, up := p.Transforms(&canvas)
	toX := func(x float64) vg.Length { return across(c.x.place(x)) }
	toY := func(y float64) vg.Length { return up(c.y.place(y)) }
	c.drawMarks(canvas, toX)
	for _, s := range c.series {
		m := c.looks.of(s.Name)
		var places []vg.Point
		for _, point := range s.Points {
			at := vg.Point{X: toX(point.X), Y: toY(point.Y)}
			places = append(places, at)
			if point.Low != point.High {
				drawInterval(canvas, m.colour(),
					vg.Point{X: at.X, Y: toY(point.Low)}, vg.Point{X: at.X, Y: toY(point.High)}, vg.Point{X: 2.5})
			}
		}
		s.draw(canvas, m, places, places)
	}
}

func (s curve) draw(c draw.Canvas, m marker, line, markers []vg.Point) {
	style := draw.LineStyle{Color: m.colour(), Width: 1.5}
	if s.manner == level {
		style.Dashes = []vg.Length{5, 3}
	}
	if s.manner != dots {
		c.StrokeLines(style, line)
	}
	if s.manner != smooth {
		for _, at := range markers {
			m.draw(c, at)
		}
	}
}

func (s curve) drawKey(c draw.Canvas, m marker, at vg.Point) {
	half := vg.Point{X: keyWidth/2 - 3}
	s.draw(c, m, []vg.Point{at.Sub(half), at.Add(half)}, []vg.Point{at})
}

// numbersMarks reports whether the marks' labels could collide or overflow, and
// so go in the legend under numbers.
func (c curves) numbersMarks() bool {
	return len(c.marks) > 1 || len(c.marks) == 1 && textWidth(plainType, printable(c.marks[0].Label)) > innerWidth*3/4
}

func markNumber(i int) string { return "(" + strconv.Itoa(i+1) + ")" }

func writeCentred(c draw.Canvas, foot vg.Point, s string) {
	style := plainType
	style.XAlign = draw.XCenter
	c.FillText(style, foot, s)
}

// drawMarks labels the marks above the plot. A label moves aside for its
// neighbours and for the edges, and its line bends to follow.
func (c curves) drawMarks(canvas draw.Canvas, toX func(float64) vg.Length) {
	labels := make([]string, len(c.marks))
	var needed vg.Length
	for i, m := range c.marks {
		if labels[i] = printable(m.Label); c.numbersMarks() {
			labels[i] = markNumber(i)
		}
		needed += textWidth(plainType, labels[i]+" ")
	}
	free, top := canvas.Min.X, canvas.Max.Y
	for i, m := range c.marks {
		w, x := textWidth(plainType, labels[i]+" "), toX(m.X)
		left := min(max(x-w/2, free), canvas.Max.X-needed)
		free, needed = left+w, needed-w
		canvas.StrokeLines(draw.LineStyle{Color: muted, Width: 1, Dashes: []vg.Length{2, 2}},
			[]vg.Point{{X: x, Y: canvas.Min.Y}, {X: x, Y: top - 6}, {X: min(max(x, left+w/4), free-w/4), Y: top + 2}})
		writeCentred(canvas, vg.Point{X: left + w/2, Y: top + 4}, labels[i])
	}
}

// GlyphBoxes implements [plot.GlyphBoxer], to keep room for the marks' labels.
func (c curves) GlyphBoxes(*plot.Plot) []plot.GlyphBox {
	if len(c.marks) == 0 {
		return nil
	}
	return []plot.GlyphBox{{Y: 1, Rectangle: vg.Rectangle{Max: vg.Point{Y: lineHeight}}}}
}
