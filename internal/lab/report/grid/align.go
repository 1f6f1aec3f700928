package grid

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

const (
	// ScreenWidth is the most columns that a line takes.
	ScreenWidth = 100
	// A gap stands before every column, so it indents the rows too. It narrows
	// if that keeps a grid in one piece.
	wideGap, narrowGap = 2, 1
	// widestCell leaves room for a row's number beside any one column.
	widestCell = 70
	// widestKeys is the most that the key columns may take and still be
	// repeated in every panel.
	widestKeys = 60
)

// Lines sets the grid within the screen's width. One that is too wide is cut
// into panels, which stand one below another.
func (g Grid) Lines() []string {
	var lines []string
	if g.Heading != "" {
		lines = text.Wrap(g.Heading, ScreenWidth)
	}
	for i, p := range g.panels() {
		if i > 0 {
			lines = append(lines, "")
		}
		if g.Titled() {
			lines = append(lines, p.header()...)
		}
		for row := range g.Len() {
			if group := g.Group(row); group != "" {
				lines = append(lines, text.Wrap(group, ScreenWidth)...)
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
	for w < widestCell && len(text.Wrap(c.Title, w)) > lines {
		w++
	}
	return sizedColumn{c, wideGap, min(w, widestCell)}
}

func (p panel) width() int {
	total := 0
	for _, c := range p {
		total += c.gap + c.width
	}
	return total
}

// squeeze narrows the gaps if need be, and reports whether the panel then fits.
// The first gap is the indent, and stays.
func (p panel) squeeze() bool {
	if p.width() > ScreenWidth {
		for i := 1; i < len(p); i++ {
			p[i].gap = narrowGap
		}
	}
	return p.width() <= ScreenWidth
}

// panels starts each panel with the key columns, or with the row's number if
// those are too wide to repeat.
func (g Grid) panels() []panel {
	var keys, rest panel
	widest := 0
	for _, c := range g.Columns {
		if s := sized(c); c.Key {
			keys = append(keys, s)
		} else {
			rest, widest = append(rest, s), max(widest, panel{s}.width())
		}
	}
	if whole := slices.Concat(keys, rest); whole.squeeze() {
		return []panel{whole}
	}
	if keys.width() > min(widestKeys, ScreenWidth-widest) {
		var numbered Grid
		numbered.Add(Column{Title: "row"}, g.Len(), func(i int) string { return strconv.Itoa(i + 1) })
		keys, rest = panel{sized(numbered.Columns[0])}, slices.Concat(keys, rest)
	}
	panels := []panel{slices.Clone(keys)}
	for _, c := range rest {
		if c.Topic || panels[len(panels)-1].width()+(panel{c}).width() > ScreenWidth {
			panels = append(panels, slices.Clone(keys))
		}
		panels[len(panels)-1] = append(panels[len(panels)-1], c)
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
			line.WriteString(strings.Repeat(" ", c.gap) + Pad(cell, c.width, c.Left))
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

// Pad fills s with spaces to a width, on its right if it stands to the left.
func Pad(s string, to int, left bool) string {
	spaces := strings.Repeat(" ", max(0, to-text.Width(s)))
	if left {
		return s + spaces
	}
	return spaces + s
}
