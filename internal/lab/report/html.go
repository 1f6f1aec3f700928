package report

import (
	_ "embed" // for the page's template
	"fmt"
	"html/template"
	"io"
	"strings"
)

//go:embed page.html
var pageTemplate string

// The page stops at these sizes, so that it opens quickly and its charts are near
// the top.
const (
	mostConclusions = 8
	mostRaces       = 24
	mostRaceRows    = 40
)

// A page is what the template shows.
type page struct {
	Command, Tally string
	Facts          []fact
	Warnings       []string
	// More has the conclusions that stay folded until they are asked for.
	Conclusions, More, Notes []string
	Charts                   []template.HTML
	Grids                    []grid
	Findings                 []pageFinding
}

type pageFinding struct {
	Finding
	Pictures []template.HTML
	Grids    []grid
}

// WriteHTML writes the report as one page, which fetches nothing and runs no
// script.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"text":  printable,
		"class": func(v Verdict) string { return strings.ReplaceAll(string(v), " ", "-") },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p, err := r.page()
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r *Report) page() (page, error) {
	p := page{Command: r.Command, Tally: r.tally(), Facts: r.facts(), Warnings: r.warnings(), Conclusions: r.conclusions(), Notes: r.notes()}
	if len(p.Conclusions) > mostConclusions {
		p.Conclusions, p.More = p.Conclusions[:mostConclusions], p.Conclusions[mostConclusions:]
	}
	charts, chartsLeftOut := r.gallery()
	grids, rowsLeftOut := r.pageGrids()
	if chartsLeftOut > 0 || rowsLeftOut > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("To stay small, this page leaves out %s and %s. "+
			"The table, JSON and CSV formats have every row.",
			plural(int64(chartsLeftOut), "chart"), plural(int64(rowsLeftOut), "row")))
	}
	p.Grids = grids
	var err error
	if p.Charts, err = drawAll(charts); err != nil {
		return page{}, err
	}
	for _, f := range r.Findings {
		pictures, err := drawAll(f.gallery())
		if err != nil {
			return page{}, err
		}
		p.Findings = append(p.Findings, pageFinding{f, pictures, f.grids()})
	}
	return p, nil
}

func (r *Report) pageGrids() (grids []grid, rowsLeftOut int) {
	grids, rowsLeftOut = r.poolGrids(), len(r.Rows)
	races := r.races()
	for _, c := range races[:min(len(races), mostRaces)] {
		g := c.grid().head(mostRaceRows)
		grids, rowsLeftOut = append(grids, g), rowsLeftOut-g.Len()
	}
	for _, l := range r.Lists {
		grids = append(grids, l.grid())
	}
	return grids, rowsLeftOut
}

// head cuts the grid to its first rows.
func (g grid) head(rows int) grid {
	for i, c := range g.Columns {
		g.Columns[i].Cells = c.Cells[:min(len(c.Cells), rows)]
	}
	return g
}

// drawAll gives a contestant one look in all the charts.
func drawAll(charts []drawing) ([]template.HTML, error) {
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
