package report

import (
	_ "embed" // for the page's template
	"html/template"
	"io"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report/chart"
	"github.com/bufmap/bufmap/internal/lab/report/grid"
	"github.com/bufmap/bufmap/internal/lab/report/text"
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
	Grids                    []grid.Grid
	Findings                 []pageFinding
}

type pageFinding struct {
	Finding
	Pictures []template.HTML
	Grids    []grid.Grid
}

// WriteHTML writes the report as one page, which fetches nothing and runs no
// script.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"text":       text.Printable,
		"paragraphs": paragraphs,
		"class":      func(v Verdict) string { return strings.ReplaceAll(string(v), " ", "-") },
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
	var leftOut []string
	if chartsLeftOut > 0 {
		leftOut = append(leftOut, plural(int64(chartsLeftOut), "chart"))
	}
	if rowsLeftOut > 0 {
		leftOut = append(leftOut, plural(int64(rowsLeftOut), "row"))
	}
	if leftOut != nil {
		p.Notes = append(p.Notes, "To stay small, this page leaves out "+Listed(leftOut)+". The table, JSON and CSV formats have every row.")
	}
	p.Grids = grids
	var err error
	if p.Charts, err = chart.DrawAll(charts); err != nil {
		return page{}, err
	}
	for _, f := range r.Findings {
		pictures, err := chart.DrawAll(f.gallery())
		if err != nil {
			return page{}, err
		}
		p.Findings = append(p.Findings, pageFinding{f, pictures, f.grids()})
	}
	return p, nil
}

func (r *Report) pageGrids() (grids []grid.Grid, rowsLeftOut int) {
	grids, rowsLeftOut = r.poolGrids(), len(r.Rows)
	races := r.races()
	for _, c := range races[:min(len(races), mostRaces)] {
		g := c.grid().Head(mostRaceRows)
		grids, rowsLeftOut = append(grids, g), rowsLeftOut-g.Len()
	}
	for _, l := range r.Lists {
		grids = append(grids, l.grid())
	}
	return grids, rowsLeftOut
}
