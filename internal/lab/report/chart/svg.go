package chart

import (
	"fmt"
	"html"
	"html/template"
	"image/color"
	"slices"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	plottext "gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A picture is narrow, so that its text can be read when a phone shrinks it.
const (
	pictureWidth vg.Length = 400
	margin       vg.Length = 10
	innerWidth             = pictureWidth - 2*margin
	lineHeight   vg.Length = 16
	keyWidth     vg.Length = 26 // of the sample beside a name in the legend
	// naturalScale is the size of a picture that stands alone.
	naturalScale = 1.4
)

var (
	ink   = color.Gray{0x1c}
	muted = color.Gray{0x58}
	faint = color.Gray{0xe2}
)

func typeface(size vg.Length, weight xfont.Weight, c color.Color) plottext.Style {
	return plottext.Style{
		Color: c, Handler: plot.DefaultTextHandler,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size},
	}
}

var (
	titleType = typeface(14, xfont.WeightBold, ink)
	plainType = typeface(12, xfont.WeightNormal, ink)
	mutedType = typeface(12, xfont.WeightNormal, muted)
)

// textWidth allows a full square for a wide character, which the font that
// measures does not have, and for a browser that has only a wider font.
func textWidth(style plottext.Style, s string) vg.Length {
	const widerFont = 1.14 // DejaVu Sans over Liberation Sans
	wide := max(0, text.Width(s)-len([]rune(s)))
	return widerFont*style.Width(s) + vg.Length(wide)*style.Font.Size/3
}

// fit wraps s to a width, and cuts it short after three lines.
func fit(style plottext.Style, s string, room vg.Length) []string {
	const mostLines = 3
	if s == "" {
		return nil
	}
	lines := text.WrapBy(s, func(line string) bool { return textWidth(style, line+"…") <= room })
	if len(lines) > mostLines {
		lines = append(lines[:mostLines-1], lines[mostLines-1]+"…")
	}
	return lines
}

// writeLines draws lines downwards from a top left corner, and returns the
// height of their foot.
func writeLines(c draw.Canvas, style plottext.Style, corner vg.Point, lines []string) vg.Length {
	style.YAlign = draw.YTop
	for _, line := range lines {
		c.FillText(style, corner, line)
		corner.Y -= lineHeight
	}
	return corner.Y
}

// A Caption says what a picture shows.
type Caption struct{ Title, Subtitle string }

// A Drawing is a chart that has not been drawn yet.
type Drawing interface{ picture(looks) picture }

// A picture is a plot with its caption above and its legend below. All three go
// in the SVG, on white, so that it can stand alone on any background.
type picture struct {
	Caption
	plot       *plot.Plot
	height     vg.Length // of the plot
	extraWidth vg.Length // beyond pictureWidth
	legend     []legendEntry
}

type legendEntry struct {
	name string
	// key draws a sample, [keyWidth] wide, round a point.
	key func(draw.Canvas, vg.Point)
}

// layLegend returns the legend's height, and a function that draws it at the
// foot of a picture. Entries stand in columns as wide as the widest.
func layLegend(entries []legendEntry, room vg.Length) (vg.Length, func(draw.Canvas)) {
	var w, x, top, height vg.Length
	for _, e := range entries {
		w = max(w, keyWidth+textWidth(plainType, text.Printable(e.name)+"…"))
	}
	corners, names := make([]vg.Point, len(entries)), make([][]string, len(entries))
	for i, e := range entries {
		names[i] = fit(plainType, e.name, room-keyWidth)
		if x+w > room {
			x, top = 0, height
		}
		corners[i] = vg.Point{X: x, Y: top}
		x, height = x+w, max(height, top+lineHeight*vg.Length(len(names[i])))
	}
	return height, func(c draw.Canvas) {
		for i, e := range entries {
			left, top := margin+corners[i].X, margin+height-corners[i].Y
			e.key(c, vg.Point{X: left + keyWidth/2 - 2, Y: top - lineHeight/2 - 1})
			writeLines(c, plainType, vg.Point{X: left + keyWidth, Y: top}, names[i])
		}
	}
}

func (p picture) svg() (template.HTML, error) {
	width, room, class := pictureWidth+p.extraWidth, innerWidth+p.extraWidth, ""
	if p.extraWidth > 0 {
		class = ` class="wide"`
	}
	title, subtitle := fit(titleType, p.Title, room), fit(mutedType, p.Subtitle, room)
	legendHeight, drawLegend := layLegend(p.legend, room)
	foot := 2*margin + legendHeight
	height := foot + p.height + lineHeight*vg.Length(len(title)+len(subtitle)) + 2*margin

	canvas := vgsvg.New(width, height)
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	below := writeLines(c, titleType, vg.Point{X: margin, Y: height - margin + 2}, title)
	writeLines(c, mutedType, vg.Point{X: margin, Y: below - 2}, subtitle)
	p.plot.Draw(draw.Crop(c, margin, -margin, foot, foot+p.height-height))
	drawLegend(c)

	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return "", err
	}
	// The canvas's prologue has no place in HTML, and it names one font with no
	// fallback. The canvas escapes quotes in text, so only its styles can match.
	_, body, _ := strings.Cut(document.String(), "<g ")
	body = strings.ReplaceAll(body, "\n\t"+`style="font-family:Liberation Sans;font-variant:normal;`, ` style="`)
	name := strings.Join(slices.Concat(title, subtitle), " ")
	return template.HTML(fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%.0f" height="%.0f" `+
		`viewBox="0 0 %g %g" font-family="Liberation Sans, Arial, Helvetica, sans-serif"%s>`+"\n<title>%s</title>\n<g %s",
		naturalScale*width, naturalScale*height, width, height, class, html.EscapeString(name), body)), nil
}

// DrawAll returns each chart as SVG. A contestant has one look in all of them.
func DrawAll(charts []Drawing) ([]template.HTML, error) {
	seen := looks{}
	pictures := make([]template.HTML, len(charts))
	for i, c := range charts {
		var err error
		if pictures[i], err = c.picture(seen).svg(); err != nil {
			return nil, err
		}
	}
	return pictures, nil
}
