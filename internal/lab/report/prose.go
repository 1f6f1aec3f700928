package report

import (
	"fmt"
	"slices"
	"strings"
)

const (
	interruptedNote = "Interrupted: these are only the results measured by then."
	tieLegend       = "An = after a rank is a tie: the difference is inside the noise."
	raceLegend      = "Relative times are over the fastest. Ranks are decided round by round, to cancel drift."
	caseLegend      = "Relative times are over the first row of their case, so less is faster; " +
		"a published rate is turned into a time first."
	partLegend = "A part's ratio is the median of the rounds' ratios, with its 95% interval, so it can differ a " +
		"little from the ratio of two rows."
)

// A fact is a labelled line about the run.
type fact struct{ Label, Text string }

// facts names the machine only if something was timed on it, so that a report
// with no timing is the same everywhere.
func (r *Report) facts() []fact {
	var facts []fact
	if t := r.Trace; t != nil {
		facts = append(facts, fact{"Trace", t.Name}, fact{"Holds", fmt.Sprintf("%s, %s, %s; read as %s",
			plural(t.References, "reference"), plural(t.Pages, "page"), plural(t.Relations, "relation"), t.Format)},
			fact{"Pages", t.describePages()})
		if t.Warmup > 0 {
			facts = append(facts, fact{"Warm-up", plural(t.Warmup, "reference") + " played and not counted"})
		}
	}
	if len(r.Rows) > 0 || len(r.Findings) > 0 {
		machine := r.Machine.String()
		if r.Seed != 0 {
			machine += fmt.Sprintf("; seed %d", r.Seed)
		}
		facts = append(facts, fact{"Machine", machine})
	}
	return facts
}

func (t Trace) describePages() string {
	text := "page size " + plural(t.PageSize, "byte")
	if t.PageSizeAssumed {
		text += ", assumed; --page-size sets it"
	}
	return text
}

func (r *Report) warnings() (labelled []string) {
	for _, warning := range r.Warnings {
		labelled = append(labelled, "Warning: "+warning)
	}
	return labelled
}

// Listed joins names for a sentence: "a, b and c".
func Listed(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return figure(n).count() + " " + noun
}

// notes returns the report's notes, after those that explain its tables.
func (r *Report) notes() []string {
	var notes []string
	if len(r.Rows) > 1 {
		notes = append(notes, raceLegend)
	}
	if r.hasTie() {
		notes = append(notes, tieLegend)
	}
	if len(r.Findings) > 0 {
		notes = append(notes, caseLegend, partLegend)
	}
	return append(notes, r.Notes...)
}

// conclusions returns the report's conclusions, after a warning if they rest on
// part of the work.
func (r *Report) conclusions() []string {
	if r.Interrupted {
		return slices.Concat([]string{interruptedNote}, r.Conclusions)
	}
	return r.Conclusions
}

// Bullet starts a line of a conclusion that is an item under the line before.
const Bullet = "- "

// A paragraph is a line of a conclusion, with its items.
type paragraph struct {
	Text  string
	Items []string
}

func paragraphs(conclusion string) (list []paragraph) {
	for line := range strings.SplitSeq(conclusion, "\n") {
		if item, ok := strings.CutPrefix(line, Bullet); ok && list != nil {
			last := &list[len(list)-1]
			last.Items = append(last.Items, item)
		} else {
			list = append(list, paragraph{Text: line})
		}
	}
	return list
}

// tally counts the verdicts: "reproduced: 9, inconclusive: 1".
func (r *Report) tally() string {
	counts := map[Verdict]int{}
	for _, f := range r.Findings {
		counts[f.Verdict]++
	}
	var parts []string
	for _, v := range []Verdict{Reproduced, NotReproduced, Inconclusive, NeedsMoreCores} {
		if counts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", v, counts[v]))
		}
	}
	return strings.Join(parts, ", ")
}
