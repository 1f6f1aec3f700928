package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a chart of horizontal bars from zero. A group's name stands above its
// bars, where a long one has room.
type Bars struct {
	Caption
	Axis   Axis
	Groups []BarGroup
	// Kinds names each group's first bar, which is solid, and its second, which
	// is hatched. One kind needs no name.
	Kinds []string
	looks looks // set for drawing
}

// A BarGroup is the bars that stand under one name.
type BarGroup struct {
	Name string
	// Contestant, if it is set, gives the bars its colour.
	Contestant string
	Bars       []Bar
}

// A Bar has an interval if High is above Low.
type Bar struct {
	Value, Low, High float64
	Label            string
	// cut marks a bar that is drawn broken, at less than its length.
	cut bool
}

const (
	barHeight vg.Length = 10
	barPitch  vg.Length = 14
	groupGap  vg.Length = 4
)

func (g BarGroup) nameLines() []string { return fit(plainType, g.Name, innerWidth-2*margin) }

// CutOutliers shortens the bars that would squash the others against zero.
func (b Bars) CutOutliers() {
	const farOut = 5 // times the middle bar
	var values []float64
	for _, g := range b.Groups {
		values = append(values, g.Bars[0].Value)
	}
	slices.Sort(values)
	limit, longest := farOut*values[len(values)/2], 0.0
	for _, g := range b.Groups {
		if first := g.Bars[0]; first.Value <= limit {
			longest = max(longest, first.Value, first.High)
		}
	}
	for _, g := range b.Groups {
		if first := g.Bars[0]; first.Value > limit {
			g.Bars[0] = Bar{Value: 1.1 * longest, Label: first.Label + " (bar cut)", cut: true}
		}
	}
}

func (b Bars) picture(l looks) picture {
	const axisHeight = 40
	b.looks = l
	p := picture{Caption: b.Caption, plot: newPlot(), height: axisHeight}
	longest, widestLabel := 0.0, vg.Length(0)
	for _, g := range b.Groups {
		p.height += lineHeight*vg.Length(len(g.nameLines())) + barPitch*vg.Length(len(g.Bars)) + groupGap
		for _, bar := range g.Bars {
			longest, widestLabel = max(longest, bar.Value, bar.High), max(widestLabel, textWidth(plainType, bar.Label))
		}
	}
	across := span{0, longest * float64(innerWidth/(innerWidth-widestLabel-2*margin))}
	b.Axis.setHorizontal(p.plot, across, across.roundValues(false), innerWidth)
	p.plot.HideY()
	p.plot.Add(b)
	for kind, name := range b.Kinds {
		p.legend = append(p.legend, legendEntry{name, func(c draw.Canvas, at vg.Point) {
			drawBar(c, kind, palette[0], at.X-keyWidth/2+3, at.X+keyWidth/2-3, at.Y)
		}})
	}
	return p
}

// Plot implements [plot.Plotter].
func (b Bars) Plot(c draw.Canvas, p *plot.Plot) {
	toX, _ := p.Transforms(&c)
	y := c.Max.Y
	for _, g := range b.Groups {
		colour := palette[0]
		if g.Contestant != "" {
			colour = b.looks.of(g.Contestant).colour()
		}
		y = writeLines(c, plainType, vg.Point{X: toX(0), Y: y}, g.nameLines())
		for kind, bar := range g.Bars {
			middle := y - barPitch/2
			drawBar(c, kind, colour, toX(0), toX(bar.Value), middle)
			if x := toX(bar.Value) - barPitch; bar.cut {
				c.StrokeLine2(draw.LineStyle{Color: color.White, Width: 4}, x-3, y-barPitch, x+3, y)
			}
			if bar.High > bar.Low {
				c.StrokeLine2(draw.LineStyle{Color: color.White, Width: 3}, toX(bar.Low), middle, toX(bar.High), middle) // for a dark bar
				drawInterval(c, ink, vg.Point{X: toX(bar.Low), Y: middle}, vg.Point{X: toX(bar.High), Y: middle}, vg.Point{Y: 3})
			}
			end := vg.Point{X: toX(max(bar.Value, bar.High)) + 5, Y: middle + lineHeight/2 + 1}
			writeLines(c, mutedType, end, []string{bar.Label})
			y -= barPitch
		}
		y -= groupGap
	}
}

func drawBar(c draw.Canvas, kind int, colour color.RGBA, left, right, middle vg.Length) {
	hatched := draw.LineStyle{Color: palette[1], Width: 1}
	box := vg.Rectangle{Min: vg.Point{X: left, Y: middle - barHeight/2}, Max: vg.Point{X: right, Y: middle + barHeight/2}}
	path := box.Path()
	if kind == 0 {
		c.SetColor(colour)
		c.Fill(path)
		return
	}
	const slant = 5
	for x := left; x+slant <= right; x += slant {
		path.Move(vg.Point{X: x, Y: box.Min.Y})
		path.Line(vg.Point{X: x + slant, Y: box.Max.Y})
	}
	c.SetLineStyle(hatched)
	c.Stroke(path)
}
