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
		s.add(r.verdictLines()...)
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

// narrowScreen is a terminal's usual width.
const narrowScreen = 80

// verdictLines wraps each figure beside its verdict, where a grid would cut the figures
// off into a panel of their own.
func (r *Report) verdictLines() []string {
	const widestID = 30 // It leaves room for a figure.
	id := func(f Finding) string { return text.Wrap(f.ID, widestID)[0] }
	var ids, verdicts int
	for _, f := range r.Findings {
		ids, verdicts = max(ids, text.Width(id(f))), max(verdicts, len(f.Verdict))
	}
	lines := text.Wrap("Verdicts"+bracketed(r.tally()), narrowScreen)
	for _, f := range r.Findings {
		label := "  " + grid.Pad(id(f), ids+2, true) + grid.Pad(string(f.Verdict), verdicts+2, true)
		lines = append(lines, hangingWithin(narrowScreen, label, f.DecidingFigure())...)
	}
	return lines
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
func hanging(label, body string) []string { return hangingWithin(grid.ScreenWidth, label, body) }

func hangingWithin(width int, label, body string) []string {
	lines := text.Wrap(body, width-text.Width(label))
	for i := range lines {
		lines[i] = label + lines[i]
		label = strings.Repeat(" ", text.Width(label))
	}
	return lines
}
