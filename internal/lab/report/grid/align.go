package grid

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

const (
	// A gap stands before every column, so it indents the rows too. It narrows
	// if that lets a panel hold more.
	wideGap, narrowGap = 2, 1
	// narrowestWrapped is the least width to which a column of words is wrapped.
	narrowestWrapped = 30
	// besideKeys is the room that the key columns must leave, to be repeated in every panel.
	besideKeys = 30
)

// Lines sets the grid within a width. If it is too wide, its widest column of words
// wraps. If that is not enough, it is cut into panels, which stand one below another.
func (g Grid) Lines(width int) []string {
	var lines []string
	if g.Heading != "" {
		lines = text.Wrap(g.Heading, width)
	}
	for i, p := range g.panels(width) {
		if i > 0 {
			lines = append(lines, "")
		}
		if g.Titled() {
			lines = append(lines, p.header()...)
		}
		for row := range g.Len() {
			if group := g.Group(row); group != "" {
				lines = append(lines, text.Wrap(group, width)...)
			}
			lines = append(lines, p.row(row)...)
		}
	}
	return lines
}

// A panel is as many columns as stand side by side.
type panel []sizedColumn

type sizedColumn struct {
	Column
	gap, width int
}

// sized gives the column the width of its cells, or more if its title needs it
// to keep its words whole and to take two lines. A longer title takes three.
func sized(c Column) sizedColumn {
	w := 1
	for _, s := range slices.Concat(c.Cells, strings.Fields(c.Title)) {
		w = max(w, text.Width(text.Printable(s)))
	}
	lines := 2
	if len(strings.Fields(c.Title)) > 3 || text.Width(c.Title) > 20 {
		lines = 3
	}
	for len(text.Wrap(c.Title, w)) > lines {
		w++
	}
	return sizedColumn{c, wideGap, w}
}

func (p panel) width() int {
	total := 0
	for _, c := range p {
		total += c.gap + c.width
	}
	return total
}

// narrowed returns the panel with narrow gaps. The first gap is the indent, and stays.
func (p panel) narrowed() panel {
	p = slices.Clone(p)
	for i := 1; i < len(p); i++ {
		p[i].gap = narrowGap
	}
	return p
}

// wrapped returns the panel with its widest column of words wrapped, if that makes it fit.
func (p panel) wrapped(width int) (panel, bool) {
	p, widest := slices.Clone(p), 0
	for i, c := range p {
		if c.Left && c.width > p[widest].width {
			widest = i
		}
	}
	p[widest].width -= p.width() - width
	return p, p[widest].Left && p[widest].width >= narrowestWrapped
}

func (g Grid) panels(width int) []panel {
	var keys, rest panel
	for _, c := range g.Columns {
		if c.Key {
			keys = append(keys, sized(c))
		} else {
			rest = append(rest, sized(c))
		}
	}
	whole := slices.Concat(keys, rest)
	if whole.width() <= width {
		return []panel{whole}
	}
	if p, fits := whole.wrapped(width); fits {
		return []panel{p}
	}
	if whole.narrowed().width() > width && keys.width() > width-besideKeys {
		var numbers Grid
		numbers.Add(Column{Title: "row"}, g.Len(), func(i int) string { return strconv.Itoa(i + 1) })
		keys, rest = panel{sized(numbers.Columns[0])}, whole
	}
	return cut(keys, rest, width)
}

// cut shares the columns among panels that each start with the keys. It keeps
// a topic's columns together if a panel can hold them.
func cut(keys, rest panel, width int) []panel {
	fits := func(p, more panel) bool { return slices.Concat(p, more).narrowed().width() <= width }
	panels := []panel{keys}
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && !rest[n].Topic {
			n++
		}
		if !fits(keys, rest[:n]) {
			n = 1
		}
		if !fits(keys, rest[:n]) {
			rest[0].width = width - keys.width() - wideGap
		}
		if !fits(panels[len(panels)-1], rest[:n]) {
			panels = append(panels, keys)
		}
		panels[len(panels)-1], rest = slices.Concat(panels[len(panels)-1], rest[:n]), rest[n:]
	}
	if slices.ContainsFunc(panels, func(p panel) bool { return p.width() > width }) {
		for i, p := range panels { // All alike, so that their keys line up.
			panels[i] = p.narrowed()
		}
	}
	return panels
}

// header returns the titles, each resting on a rule.
func (p panel) header() []string {
	titles := make([][]string, len(p))
	for i, c := range p {
		titles[i] = append(text.Wrap(c.Title, c.width), strings.Repeat("-", c.width))
	}
	height := tallest(titles)
	for i, title := range titles {
		titles[i] = append(make([]string, height-len(title)), title...)
	}
	return p.sideBySide(titles)
}

func (p panel) row(row int) []string {
	cells := make([][]string, len(p))
	for i, c := range p {
		cells[i] = text.Wrap(c.Cells[row], c.width)
	}
	return p.sideBySide(cells)
}

// sideBySide joins cells of one or more lines each.
func (p panel) sideBySide(cells [][]string) []string {
	lines := make([]string, tallest(cells))
	for n := range lines {
		var line strings.Builder
		for i, c := range p {
			cell := ""
			if n < len(cells[i]) {
				cell = cells[i][n]
			}
			if !c.Left {
				cell = text.PadRight("", c.width-text.Width(cell)) + cell
			}
			line.WriteString(text.PadRight("", c.gap) + text.PadRight(cell, c.width))
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

func tallest(cells [][]string) int {
	height := 0
	for _, lines := range cells {
		height = max(height, len(lines))
	}
	return height
}
