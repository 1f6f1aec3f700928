package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// bars is a chart of horizontal bars from zero. A group's name stands above its
// bars, where a long one has room.
type bars struct {
	caption
	axis   Axis
	groups []barGroup
	// kinds names each group's first bar, which is solid, and its second, which
	// is hatched. One kind needs no name.
	kinds []string
	looks looks // set for drawing
}

type barGroup struct {
	name string
	// contestant, if it is set, gives the bars its colour.
	contestant string
	bars       []bar
}

// A bar has an interval if high is above low.
type bar struct {
	value, low, high float64
	label            string
	// cut marks a bar that is drawn broken, at less than its length.
	cut bool
}

const (
	barHeight vg.Length = 10
	barPitch  vg.Length = 14
	groupGap  vg.Length = 4
)

func (g barGroup) nameLines() []string { return fit(plainType, g.name, innerWidth-2*margin) }

// cutOutliers shortens the bars that would squash the others against zero.
func (b bars) cutOutliers() {
	const farOut = 5 // times the middle bar
	var values []float64
	for _, g := range b.groups {
		values = append(values, g.bars[0].value)
	}
	slices.Sort(values)
	limit, longest := farOut*values[len(values)/2], 0.0
	for _, g := range b.groups {
		if first := g.bars[0]; first.value <= limit {
			longest = max(longest, first.value, first.high)
		}
	}
	for _, g := range b.groups {
		if first := g.bars[0]; first.value > limit {
			g.bars[0] = bar{value: 1.1 * longest, label: first.label + " (bar cut)", cut: true}
		}
	}
}

func (b bars) picture(l looks) picture {
	const axisHeight = 40
	b.looks = l
	p := picture{caption: b.caption, plot: newPlot(), height: axisHeight}
	longest, widestLabel := 0.0, vg.Length(0)
	for _, g := range b.groups {
		p.height += lineHeight*vg.Length(len(g.nameLines())) + barPitch*vg.Length(len(g.bars)) + groupGap
		for _, bar := range g.bars {
			longest, widestLabel = max(longest, bar.value, bar.high), max(widestLabel, textWidth(plainType, bar.label))
		}
	}
	across := span{0, longest * float64(innerWidth/(innerWidth-widestLabel-2*margin))}
	b.axis.setHorizontal(p.plot, across, across.roundValues(false))
	p.plot.HideY()
	p.plot.Add(b)
	for kind, name := range b.kinds {
		p.legend = append(p.legend, legendEntry{name, func(c draw.Canvas, at vg.Point) {
			drawBar(c, kind, palette[0], at.X-keyWidth/2+3, at.X+keyWidth/2-3, at.Y)
		}})
	}
	return p
}

// Plot implements [plot.Plotter].
func (b bars) Plot(c draw.Canvas, p *plot.Plot) {
	toX, _ := p.Transforms(&c)
	y := c.Max.Y
	for _, g := range b.groups {
		colour := palette[0]
		if g.contestant != "" {
			colour = b.looks.of(g.contestant).colour()
		}
		y = writeLines(c, plainType, vg.Point{X: toX(0), Y: y}, g.nameLines())
		for kind, bar := range g.bars {
			middle := y - barPitch/2
			drawBar(c, kind, colour, toX(0), toX(bar.value), middle)
			if x := toX(bar.value) - barPitch; bar.cut {
				c.StrokeLine2(draw.LineStyle{Color: color.White, Width: 4}, x-3, y-barPitch, x+3, y)
			}
			if bar.high > bar.low {
				c.StrokeLine2(draw.LineStyle{Color: color.White, Width: 3}, toX(bar.low), middle, toX(bar.high), middle) // for a dark bar
				drawInterval(c, ink, vg.Point{X: toX(bar.low), Y: middle}, vg.Point{X: toX(bar.high), Y: middle}, vg.Point{Y: 3})
			}
			end := vg.Point{X: toX(max(bar.value, bar.high)) + 5, Y: middle + lineHeight/2 + 1}
			writeLines(c, mutedType, end, []string{bar.label})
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
