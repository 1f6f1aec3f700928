package chart

import (
	"fmt"
	"html"
	"html/template"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A picture is narrow, so that its text can be read when a phone shrinks it.
const (
	pictureWidth vg.Length = 400
	margin       vg.Length = 10
	lineHeight   vg.Length = 16
	// An axis takes this much for its ticks and its label.
	belowAxis, besideAxis vg.Length = 40, 60
	// naturalScale is the size of a picture that stands alone.
	naturalScale = 1.4
)

// A Caption says what a picture shows.
type Caption struct{ Title, Subtitle string }

// A Drawing is a chart that has not been drawn yet.
type Drawing interface{ picture(glyphs) picture }

// A picture is a plot with its caption above and its legend below. All three go
// in the SVG, on white, so that it can stand alone on any background.
type picture struct {
	Caption
	plot   *plot.Plot
	width  vg.Length
	height vg.Length // of the plot alone
	legend []legendEntry
}

type legendEntry struct {
	name    string
	samples []plot.Thumbnailer
}

func (p *picture) room() vg.Length { return p.width - 2*margin }

// addGuides draws each guide over the whole range that Y has by then.
func (p *picture) addGuides(x Axis, guides []Guide) {
	dashes := [][]vg.Length{{1.5, 2}, {7, 3}, {7, 2, 1.5, 2}, nil}
	for i, g := range guides {
		line := &plotter.Line{
			XYs:       plotter.XYs{{X: x.place(g.X), Y: p.plot.Y.Min}, {X: x.place(g.X), Y: p.plot.Y.Max}},
			LineStyle: draw.LineStyle{Color: muted, Width: 1, Dashes: dashes[i%len(dashes)]},
		}
		p.plot.Add(line)
		p.legend = append(p.legend, legendEntry{g.Label, []plot.Thumbnailer{line}})
	}
}

// legends sets the entries in as many columns as fit, and returns the height of the tallest.
func (p *picture) legends() (columns []plot.Legend, height vg.Length) {
	const sampleWidth = 24
	widest := vg.Length(0)
	for _, e := range p.legend {
		widest = max(widest, textWidth(plainType, text.Printable(e.name)+"…"))
	}
	widest += sampleWidth + margin
	across := max(1, int(p.room()/widest))
	for entries := range slices.Chunk(p.legend, max(1, (len(p.legend)+across-1)/across)) {
		l := plot.NewLegend()
		l.TextStyle, l.Top, l.Left, l.Padding = plainType, true, true, 3
		l.ThumbnailWidth, l.XOffs = sampleWidth, widest*vg.Length(len(columns))
		for _, e := range entries {
			l.Add(fit(plainType, e.name, p.room()-sampleWidth), e.samples...)
		}
		columns, height = append(columns, l), max(height, l.Rectangle(draw.Canvas{}).Size().Y+margin)
	}
	return columns, height
}

func (p *picture) svg() (template.HTML, error) {
	title, subtitle := fit(titleType, p.Title, p.room()), fit(mutedType, p.Subtitle, p.room())
	caption := strings.Split(strings.TrimSpace(title+"\n"+subtitle), "\n")
	legends, legendHeight := p.legends()
	plotTop := margin + legendHeight + p.height
	height := plotTop + lineHeight*vg.Length(len(caption)) + 2*margin

	canvas := vgsvg.New(p.width, height)
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	for i, line := range caption {
		style := titleType
		if i > strings.Count(title, "\n") {
			style = mutedType
		}
		c.FillText(style, vg.Point{X: margin, Y: height - margin - lineHeight*vg.Length(i+1)}, line)
	}
	p.plot.Draw(draw.Crop(c, margin, -margin, margin+legendHeight, plotTop-height))
	for _, l := range legends {
		l.Draw(draw.Crop(c, margin, 0, 0, legendHeight+margin/4-height))
	}

	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return "", err
	}
	// The canvas's prologue has no place in HTML, and it names one font with no
	// fallback. The canvas escapes quotes in text, so only its styles can match.
	_, body, _ := strings.Cut(document.String(), "<g ")
	body = strings.ReplaceAll(body, "\n\t"+`style="font-family:Liberation Sans;font-variant:normal;`, ` style="`)
	name, class := strings.Join(caption, " "), ""
	if p.width > pictureWidth {
		class = ` class="wide"`
	}
	return template.HTML(fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%.0f" height="%.0f" `+
		`viewBox="0 0 %g %.2f" font-family="Liberation Sans, Arial, Helvetica, sans-serif"%s>`+"\n<title>%s</title>\n<g %s",
		naturalScale*p.width, naturalScale*height, p.width, height, class, html.EscapeString(name), body)), nil
}

// DrawAll returns each chart as SVG. A series has one look in all of them.
func DrawAll(charts []Drawing) ([]template.HTML, error) {
	seen := glyphs{}
	pictures := make([]template.HTML, len(charts))
	for i, c := range charts {
		p := c.picture(seen)
		var err error
		if pictures[i], err = p.svg(); err != nil {
			return nil, err
		}
	}
	return pictures, nil
}
