package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// palette is Okabe and Ito's, which people with any kind of colour blindness
// can tell apart, less its yellow, which is too pale for a line. The last
// three, from Paul Tol's, give each strategy a colour of its own.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, // blue
	{0xd5, 0x5e, 0x00, 0xff}, // vermilion
	{0x00, 0x9e, 0x73, 0xff}, // bluish green
	{0xcc, 0x79, 0xa7, 0xff}, // reddish purple
	{0x00, 0x00, 0x00, 0xff}, // black
	{0xe6, 0x9f, 0x00, 0xff}, // orange
	{0x56, 0xb4, 0xe9, 0xff}, // sky blue
	{0x88, 0x22, 0x55, 0xff}, // wine
	{0x99, 0x99, 0x33, 0xff}, // olive
	{0x33, 0x22, 0x88, 0xff}, // indigo
}

// An outline is a regular polygon. Its first corner is at an angle in turns.
type outline struct {
	corners int
	angle   float64
	radius  vg.Length
}

var outlines = []outline{
	{12, 0, 3.6},      // circle
	{4, 1.0 / 8, 4.6}, // square
	{3, 1.0 / 4, 5},   // triangle
	{4, 0, 4.8},       // diamond
	{3, 3.0 / 4, 5},   // triangle on its point
}

// DistinctMarkers is how many series differ by shape alone: each outline solid,
// then each hollow.
const DistinctMarkers = 10

// A marker is the look of the series with that number.
type marker int

// looks has the marker of each contestant that has been drawn, by name.
type looks map[string]marker

func (l looks) of(name string) marker {
	if _, ok := l[name]; !ok {
		l[name] = marker(len(l))
	}
	return l[name]
}

// colour moves on by one whenever the shapes start again, so that two markers
// seldom have both alike.
func (m marker) colour() color.RGBA { return palette[int(m+m/DistinctMarkers)%len(palette)] }

func (m marker) draw(c draw.Canvas, at vg.Point) {
	o := outlines[int(m)%len(outlines)]
	var path vg.Path
	for i := range o.corners {
		sin, cos := math.Sincos(2 * math.Pi * (o.angle + float64(i)/float64(o.corners)))
		corner := at.Add(vg.Point{X: o.radius * vg.Length(cos), Y: o.radius * vg.Length(sin)})
		if i == 0 {
			path.Move(corner)
		} else {
			path.Line(corner)
		}
	}
	path.Close()
	c.SetLineStyle(draw.LineStyle{Color: m.colour(), Width: 1.25})
	if hollow := int(m)%DistinctMarkers >= len(outlines); hollow {
		c.Stroke(path)
	} else {
		c.Fill(path)
	}
}

// drawInterval draws a line with a serif at each end.
func drawInterval(c draw.Canvas, colour color.Color, from, to, serif vg.Point) {
	c.StrokeLines(draw.LineStyle{Color: colour, Width: 1},
		[]vg.Point{from.Sub(serif), from.Add(serif), from, to, to.Sub(serif), to.Add(serif)})
}
