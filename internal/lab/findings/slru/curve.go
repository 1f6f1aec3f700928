package slru

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// A workload is a load at work on one design.
type workload struct {
	op     func(random uint64) error
	counts func() []report.Count
}

// race times a workload on each design, with new caches.
func race(l *findings.Lab, name string, goroutines int, designs []design,
	load func(*rig, design) (workload, error),
) (timings []measure.Timing, err error) {
	err = withRig(func(r *rig) (err error) {
		entrants := make([]findings.Entrant, len(designs))
		for i, d := range designs {
			w, err := load(r, d)
			if err != nil {
				return err
			}
			entrants[i].Contestant = measure.Contestant{Name: d.name, Run: clientsOf(goroutines, l.Seed, w.op)}
			entrants[i].Counts = w.counts
			// The thread's figures are for a machine with every core busy.
			if d.published != 0 && goroutines == l.Cores {
				entrants[i].Published = findings.TPS(d.published)
			}
		}
		timings, err = l.RaceCrowd(name, goroutines, entrants...)
		return err
	})
	return timings, err
}

// curve races the designs at every crowd, draws the chart, and returns the
// timings at one goroutine a core.
func curve(l *findings.Lab, title, operation string, designs []design,
	load func(*rig, design) (workload, error),
) (busy []measure.Timing, err error) {
	chart := report.Chart{
		Title: title,
		X:     report.Axis{Label: "goroutines", Log: true},
		Y:     report.Axis{Label: "wall time (ns per " + operation + ")"},
	}
	for _, goroutines := range l.Crowds() {
		timings, err := race(l, fmt.Sprint("goroutines: ", goroutines), goroutines, designs, load)
		if err != nil {
			return nil, err
		}
		for i, t := range timings {
			chart.Add(designs[i].name, report.At(float64(goroutines), t))
		}
		if goroutines == l.Cores {
			busy = timings
		}
	}
	l.Charts = append(l.Charts, chart)
	return busy, nil
}
