package chart

import (
	"image/color"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	plottext "gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// DistinctMarkers is how many series have a colour of their own.
const DistinctMarkers = len(palette)

// palette is Okabe and Ito's, which people with any kind of colour blindness
// can tell apart, less its yellow, which is too pale for a line. The last
// three, from Paul Tol's, give each strategy a colour of its own.
var palette = [...]color.RGBA{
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

var shapes = []draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{},
	bold{draw.RingGlyph{}}, bold{draw.SquareGlyph{}}, bold{draw.TriangleGlyph{}},
}

// bold thickens a hollow shape, whose own outline is a hairline.
type bold struct{ outline draw.GlyphDrawer }

func (b bold) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	for range 3 {
		b.outline.DrawGlyph(c, style, at)
		style.Radius -= 0.4
	}
}

// glyphs has the marker of each series that has been drawn, by name.
type glyphs map[string]draw.GlyphStyle

func (g glyphs) of(name string) draw.GlyphStyle {
	if _, ok := g[name]; !ok {
		g[name] = draw.GlyphStyle{Color: palette[len(g)%len(palette)], Shape: shapes[len(g)%len(shapes)], Radius: 3.75}
	}
	return g[name]
}

var (
	ink   = color.Gray{0x1c}
	muted = color.Gray{0x58}
	faint = color.Gray{0xe2}

	titleType = typeface(14, xfont.WeightBold, ink)
	plainType = typeface(12, xfont.WeightNormal, ink)
	mutedType = typeface(12, xfont.WeightNormal, muted)
)

func typeface(size vg.Length, weight xfont.Weight, c color.Color) plottext.Style {
	return plottext.Style{
		Color: c, Handler: plot.DefaultTextHandler,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size},
	}
}

// space keeps a label off its neighbours. SVG would drop a plain one.
const space = "\u00a0"

// textWidth allows a full square for a wide character, which the font that
// measures does not have, and for a browser that has only a wider font.
func textWidth(style plottext.Style, s string) vg.Length {
	const widerFont = 1.14 // DejaVu Sans over Liberation Sans
	wide := max(0, text.Width(s)-len([]rune(s)))
	return widerFont*style.Width(s) + vg.Length(wide)*style.Font.Size/3
}

// fit makes s printable, wraps it to a width, and cuts it short after three lines.
func fit(style plottext.Style, s string, room vg.Length) string {
	const mostLines = 3
	lines := text.WrapBy(s, func(line string) bool { return textWidth(style, line+"…") <= room })
	if len(lines) > mostLines {
		return strings.Join(lines[:mostLines], "\n") + "…"
	}
	return strings.Join(lines, "\n")
}
