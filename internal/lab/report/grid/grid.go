// Package grid holds a table for people, and sets it within a terminal's width.
package grid

import "slices"

// A Grid is a table that the terminal and the page both show.
type Grid struct {
	Heading string
	Columns []Column
	// Groups, if it is set, has a subheading for each row that starts a group.
	Groups []string
}

// A Column has a cell for each row.
type Column struct {
	Title string
	Cells []string
	// Left is set for words. Numbers stand to the right.
	Left bool
	// Key is set for a column that says which row this is.
	Key bool
	// Topic is set for the first of some columns that belong together. A grid that is
	// too wide is cut before such a column.
	Topic bool
}

// Add appends the column with a cell for each row, unless all are empty.
func (g *Grid) Add(c Column, rows int, cell func(row int) string) {
	for i := range rows {
		c.Cells = append(c.Cells, cell(i))
	}
	if slices.ContainsFunc(c.Cells, func(s string) bool { return s != "" }) {
		g.Columns = append(g.Columns, c)
	}
}

// Len returns the number of rows.
func (g Grid) Len() int {
	if len(g.Columns) == 0 {
		return 0
	}
	return len(g.Columns[0].Cells)
}

// Titled reports whether the grid needs a header.
func (g Grid) Titled() bool {
	return slices.ContainsFunc(g.Columns, func(c Column) bool { return c.Title != "" })
}

// Group returns the subheading that stands before a row, if there is one.
func (g Grid) Group(row int) string {
	if g.Groups == nil {
		return ""
	}
	return g.Groups[row]
}

// Head cuts the grid to its first rows.
func (g Grid) Head(rows int) Grid {
	for i, c := range g.Columns {
		g.Columns[i].Cells = c.Cells[:min(len(c.Cells), rows)]
	}
	return g
}
