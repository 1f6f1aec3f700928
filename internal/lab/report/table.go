package report

import (
	"io"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report/grid"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A screen collects blocks of lines, which it sets apart with blank ones.
type screen struct{ blocks []string }

func (s *screen) add(lines ...string) {
	if len(lines) > 0 {
		s.blocks = append(s.blocks, strings.Join(lines, "\n")+"\n")
	}
}

// writeTable ends with the warnings and conclusions, because in a terminal the
// end is what stays in view.
func (r *Report) writeTable(w io.Writer) error {
	var s screen
	s.add(factLines(r.facts()...)...)
	for _, g := range r.poolGrids() {
		s.add(g.Lines()...)
	}
	for _, c := range r.races() {
		s.add(c.grid().Lines()...)
	}
	for _, f := range r.Findings {
		s.addFinding(f)
	}
	for _, l := range r.Lists {
		s.add(l.grid().Lines()...)
	}
	var notes []string
	for _, note := range r.notes() {
		notes = append(notes, hanging("Note: ", note)...)
	}
	s.add(notes...)
	if len(r.Findings) > 0 {
		s.add(r.verdictGrid().Lines()...)
	}
	for _, warning := range r.warnings() {
		s.add(text.Wrap(warning, grid.ScreenWidth)...)
	}
	for _, conclusion := range r.conclusions() {
		var lines []string
		for _, p := range paragraphs(conclusion) {
			lines = append(lines, text.Wrap(p.Text, grid.ScreenWidth)...)
			for _, item := range p.Items {
				lines = append(lines, hanging(ItemMark, item)...)
			}
		}
		s.add(lines...)
	}
	_, err := io.WriteString(w, strings.Join(s.blocks, "\n"))
	return err
}

func (s *screen) addFinding(f Finding) {
	s.add(append(text.Wrap(f.ID, grid.ScreenWidth), strings.Repeat("=", grid.ScreenWidth))...)
	s.add(factLines(fact{"Claim", f.Claim}, fact{"Source", f.Source}, fact{"Rule", f.Rule})...)
	for _, g := range f.grids() {
		s.add(g.Lines()...)
	}
	var parts []string
	for _, p := range f.Parts {
		const width = len(NeedsMoreCores) + 2
		parts = append(parts, hanging(grid.Pad(string(p.Verdict), width, true), p.Claim)...)
		parts = append(parts, hanging(strings.Repeat(" ", width), p.Figure())...)
	}
	s.add(parts...)
	s.add(factLines(fact{"Verdict", string(f.Verdict)}, fact{"Reason", f.Reason})...)
}

func (r *Report) verdictGrid() grid.Grid {
	g := grid.Grid{Heading: "Verdicts" + bracketed(r.tally())}
	g.Add(grid.Column{Left: true, Key: true}, len(r.Findings), func(i int) string { return r.Findings[i].ID })
	g.Add(grid.Column{Left: true}, len(r.Findings), func(i int) string { return string(r.Findings[i].Verdict) })
	g.Add(grid.Column{Left: true}, len(r.Findings), func(i int) string { return r.Findings[i].DecidingFigure() })
	return g
}

func factLines(facts ...fact) []string {
	const labelWidth = len("Machine: ")
	var lines []string
	for _, f := range facts {
		if f.Text != "" {
			lines = append(lines, hanging(grid.Pad(f.Label+":", labelWidth, true), f.Text)...)
		}
	}
	return lines
}

// hanging wraps text to the right of a label.
func hanging(label, body string) []string {
	lines := text.Wrap(body, grid.ScreenWidth-len(label))
	for i := range lines {
		lines[i] = label + lines[i]
		label = strings.Repeat(" ", len(label))
	}
	return lines
}
