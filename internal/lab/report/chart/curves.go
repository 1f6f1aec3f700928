package chart

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// Curves is a [Chart] in which each series has a manner of its own.
type Curves struct {
	Caption
	X, Y   Axis
	Series []Curve
	Marks  []Mark
	// Wide makes the picture as wide as two, for one that has the page to itself.
	Wide  bool
	looks looks // set for drawing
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
	out := Curves{Caption: Caption{Title: c.Title}, X: c.X, Y: c.Y, Marks: c.Marks}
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
	c.Marks = slices.DeleteFunc(slices.Clone(c.Marks), func(m Mark) bool { return !c.X.shows(m.X) })
	slices.SortStableFunc(c.Marks, func(a, b Mark) int { return cmp.Compare(a.X, b.X) })
	return []Drawing{c}
}

func (c Curves) picture(l looks) picture {
	const height = 250
	c.looks = l
	p := picture{Caption: c.Caption, plot: newPlot(), height: height}
	if c.Wide {
		p.extraWidth, p.height = pictureWidth, height*1.25
	}
	c.setAxes(p.plot, innerWidth+p.extraWidth, p.height)
	rules := plotter.NewGrid()
	rules.Vertical.Color, rules.Horizontal = nil, draw.LineStyle{Color: faint, Width: 0.75}
	p.plot.Add(rules, c)
	for _, s := range c.Series {
		if m := l.of(s.Name); s.Name != "" {
			p.legend = append(p.legend, legendEntry{s.Name, func(canvas draw.Canvas, at vg.Point) { s.drawKey(canvas, m, at) }})
		}
	}
	if len(c.Marks) > 0 {
		p.height += lineHeight
	}
	if c.numbersMarks() {
		for i, m := range c.Marks {
			p.legend = append(p.legend, legendEntry{m.Label, func(canvas draw.Canvas, at vg.Point) {
				writeCentred(canvas, at.Sub(vg.Point{Y: lineHeight/2 - 3}), markNumber(i))
			}})
		}
	}
	return p
}

// setAxes starts a linear Y axis at zero, so that small differences look
// small. It puts X's ticks at the values that were tried, if those are few.
func (c Curves) setAxes(p *plot.Plot, width, height vg.Length) {
	fewValues := int(10 * width / innerWidth)
	var xs, ys []float64
	for _, s := range c.Series {
		for _, point := range s.Points {
			xs, ys = append(xs, point.X), append(ys, point.Low, point.Y, point.High)
		}
	}
	slices.Sort(xs)
	ticks := slices.Compact(slices.Clone(xs))
	for _, m := range c.Marks {
		xs = append(xs, m.X)
	}
	if !c.Y.Log {
		ys = append(ys, 0)
	}
	across := spanOf(xs).padded(c.X.Log)
	if len(ticks) > fewValues || c.Series[0].Manner == Dots {
		ticks = across.roundValues(c.X.Log)
	}
	c.X.setHorizontal(p, across, ticks, width)
	c.Y.setVertical(p, spanOf(ys).padded(c.Y.Log), height)
}

// Plot implements [plot.Plotter].
func (c Curves) Plot(canvas draw.Canvas, p *plot.Plot) {
	across, up := p.Transforms(&canvas)
	toX := func(x float64) vg.Length { return across(c.X.place(x)) }
	toY := func(y float64) vg.Length { return up(c.Y.place(y)) }
	c.drawMarks(canvas, toX)
	for _, s := range c.Series {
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

func (s Curve) draw(c draw.Canvas, m marker, line, markers []vg.Point) {
	style := draw.LineStyle{Color: m.colour(), Width: 1.5}
	if s.Manner == Level {
		style.Dashes = []vg.Length{5, 3}
	}
	if s.Manner != Dots {
		c.StrokeLines(style, line)
	}
	if s.Manner != Smooth {
		for _, at := range markers {
			m.draw(c, at)
		}
	}
}

func (s Curve) drawKey(c draw.Canvas, m marker, at vg.Point) {
	half := vg.Point{X: keyWidth/2 - 3}
	s.draw(c, m, []vg.Point{at.Sub(half), at.Add(half)}, []vg.Point{at})
}

// numbersMarks reports whether the marks' labels could collide or overflow, and
// so go in the legend under numbers.
func (c Curves) numbersMarks() bool {
	return len(c.Marks) > 1 || len(c.Marks) == 1 && textWidth(plainType, text.Printable(c.Marks[0].Label)) > innerWidth*3/4
}

func markNumber(i int) string { return "(" + strconv.Itoa(i+1) + ")" }

func writeCentred(c draw.Canvas, foot vg.Point, s string) {
	style := plainType
	style.XAlign = draw.XCenter
	c.FillText(style, foot, s)
}

// drawMarks labels the marks above the plot. A label moves aside for its
// neighbours and for the edges, and its line bends to follow.
func (c Curves) drawMarks(canvas draw.Canvas, toX func(float64) vg.Length) {
	labels := make([]string, len(c.Marks))
	var needed vg.Length
	for i, m := range c.Marks {
		if labels[i] = text.Printable(m.Label); c.numbersMarks() {
			labels[i] = markNumber(i)
		}
		needed += textWidth(plainType, labels[i]+" ")
	}
	free, top := canvas.Min.X, canvas.Max.Y
	for i, m := range c.Marks {
		w, x := textWidth(plainType, labels[i]+" "), toX(m.X)
		left := min(max(x-w/2, free), canvas.Max.X-needed)
		free, needed = left+w, needed-w
		canvas.StrokeLines(draw.LineStyle{Color: muted, Width: 1, Dashes: []vg.Length{2, 2}},
			[]vg.Point{{X: x, Y: canvas.Min.Y}, {X: x, Y: top - 6}, {X: min(max(x, left+w/4), free-w/4), Y: top + 2}})
		writeCentred(canvas, vg.Point{X: left + w/2, Y: top + 4}, labels[i])
	}
}

// GlyphBoxes implements [plot.GlyphBoxer], to keep room for the marks' labels.
func (c Curves) GlyphBoxes(*plot.Plot) []plot.GlyphBox {
	if len(c.Marks) == 0 {
		return nil
	}
	return []plot.GlyphBox{{Y: 1, Rectangle: vg.Rectangle{Max: vg.Point{Y: lineHeight}}}}
}
