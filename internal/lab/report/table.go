package report

import (
	"io"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report/grid"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A screen collects blocks of lines within a width, and sets them apart with blank ones.
type screen struct {
	width  int
	blocks []string
}

func (s *screen) add(lines ...string) {
	if len(lines) > 0 {
		s.blocks = append(s.blocks, strings.Join(lines, "\n")+"\n")
	}
}

func (s *screen) addGrids(grids ...grid.Grid) {
	for _, g := range grids {
		s.add(g.Lines(s.width)...)
	}
}

// writeTable ends with the warnings and conclusions, because in a terminal the
// end is what stays in view.
func (r *Report) writeTable(w io.Writer, width int) error {
	s := screen{width: width}
	s.addFacts(r.facts()...)
	s.addGrids(r.poolGrids()...)
	for _, c := range r.races() {
		s.addGrids(c.grid())
	}
	for _, f := range r.Findings {
		s.addFinding(f)
	}
	for _, l := range r.Lists {
		s.addGrids(l.grid())
	}
	var notes []string
	for _, note := range r.notes() {
		notes = append(notes, text.Hang("Note: ", note, width)...)
	}
	s.add(notes...)
	if len(r.Findings) > 0 {
		s.addGrids(r.verdictGrid())
	}
	for _, warning := range r.warnings() {
		s.add(text.Wrap(warning, width)...)
	}
	for _, conclusion := range r.conclusions() {
		var lines []string
		for _, p := range paragraphs(conclusion) {
			lines = append(lines, text.Wrap(p.Text, width)...)
			for _, item := range p.Items {
				lines = append(lines, text.Hang(Bullet, item, width)...)
			}
		}
		s.add(lines...)
	}
	_, err := io.WriteString(w, strings.Join(s.blocks, "\n"))
	return err
}

func (s *screen) addFinding(f Finding) {
	title := text.Wrap(f.ID, s.width)
	s.add(append(title, strings.Repeat("=", text.Width(title[0])))...)
	s.addFacts(fact{"Claim", f.Claim}, fact{"Source", f.Source}, fact{"Rule", f.Rule})
	s.addGrids(f.grids()...)
	var parts []string
	for _, p := range f.Parts {
		const indent = len(NeedsMoreCores) + 2
		parts = append(parts, text.Hang(text.PadRight(string(p.Verdict), indent), p.Claim, s.width)...)
		parts = append(parts, text.Hang(text.PadRight("", indent), p.Figure(), s.width)...)
	}
	s.add(parts...)
	s.addFacts(fact{"Verdict", string(f.Verdict)}, fact{"Reason", f.Reason})
}

func (s *screen) addFacts(facts ...fact) {
	const indent = len("Machine: ")
	var lines []string
	for _, f := range facts {
		if f.Text != "" {
			lines = append(lines, text.Hang(text.PadRight(f.Label+":", indent), f.Text, s.width)...)
		}
	}
	s.add(lines...)
}
