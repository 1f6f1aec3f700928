package chart

import (
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a chart of horizontal bars from zero. A group's name stands above its
// bars, where a long one has room.
type Bars struct {
	Caption
	Axis   Axis
	Groups []BarGroup
	// Kinds names each group's first bar and its second. One kind needs no name.
	Kinds  []string
	Guides []Guide
}

// A BarGroup is the bars that stand under one name.
type BarGroup struct {
	Name string
	Bars []Bar
}

// A Bar has an interval if High is above Low.
type Bar struct {
	Value, Low, High float64
	Label            string
	// cut is set for a bar that is drawn as an outline, at less than its length.
	cut bool
}

// barColours are pale, for an interval to show on them, and one is paler, for print.
var barColours = []color.Color{palette[6], color.RGBA{0xf7, 0xd9, 0x96, 0xff}}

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
			g.Bars[0] = Bar{Value: 1.1 * longest, Label: first.Label + ", bar cut", cut: true}
		}
	}
}

// picture counts Y in points, down from the top of the plot.
func (b Bars) picture(glyphs) picture {
	const thickness, pitch, groupGap = 10, 13, 5
	p := picture{Caption: b.Caption, plot: plot.New(), width: pictureWidth}
	labels := &plotter.Labels{Offset: vg.Point{Y: 1}}
	label := func(style draw.TextStyle, at plotter.XY, s string) {
		style.YAlign = draw.YCenter
		labels.XYs, labels.Labels, labels.TextStyle = append(labels.XYs, at), append(labels.Labels, s), append(labels.TextStyle, style)
	}
	intervals := &plotter.XErrorBars{LineStyle: draw.LineStyle{Color: ink, Width: 1}, CapWidth: 6}
	y, widestLabel := 0.0, vg.Length(0)
	for i, g := range b.Groups {
		name := fit(plainType, g.Name, p.room())
		height := plainType.Height(name).Points() + 3
		label(plainType, plotter.XY{Y: y - height/2}, name)
		y -= height
		for kind, bar := range g.Bars {
			middle := y - pitch/2
			drawn := &plotter.BarChart{Values: plotter.Values{bar.Value}, Horizontal: true, XMin: middle, Width: thickness, Color: barColours[kind]}
			if bar.cut {
				drawn.Color, drawn.LineStyle = color.White, draw.LineStyle{Color: palette[0], Width: 1, Dashes: []vg.Length{3, 2}}
			}
			p.plot.Add(drawn)
			if i == 0 && b.Kinds != nil {
				p.legend = append(p.legend, legendEntry{b.Kinds[kind], []plot.Thumbnailer{drawn}})
			}
			if bar.High > bar.Low {
				intervals.XYs = append(intervals.XYs, plotter.XY{X: bar.Value, Y: middle})
				intervals.XErrors = append(intervals.XErrors, struct{ Low, High float64 }{bar.Value - bar.Low, bar.High - bar.Value})
			}
			// The spaces after the label keep room for a wider font.
			label(mutedType, plotter.XY{X: max(bar.Value, bar.High), Y: middle}, space+bar.Label+strings.Repeat(space, 4))
			y, widestLabel = y-pitch, max(widestLabel, textWidth(mutedType, bar.Label))
		}
		y -= groupGap
	}
	p.plot.Y.Min, p.plot.Y.Max, p.height = y, 0, belowAxis-vg.Length(y)
	p.addGuides(Axis{}, b.Guides)
	p.plot.Add(intervals, labels)
	b.Axis.setHorizontal(p.plot, nil, p.room()-widestLabel)
	p.plot.HideY()
	return p
}
