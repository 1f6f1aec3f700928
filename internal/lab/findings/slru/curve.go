package slru

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// A workload is one operation on the caches of a design, and what it counts.
type workload struct {
	op     func(random uint64) error
	counts func() []report.Count
}

// An experiment is a load on several designs.
type experiment struct {
	designs []design
	load    func(*rig, design) (workload, error)
	// close says that the times differ little, so that several copies must race.
	close bool
}

// entrants puts the load on new caches.
func (e experiment) entrants(l *findings.Lab, r *rig, goroutines int) ([]findings.Entrant, error) {
	entrants := make([]findings.Entrant, len(e.designs))
	for i, d := range e.designs {
		w, err := e.load(r, d)
		if err != nil {
			return nil, err
		}
		entrants[i].Contestant = measure.Contestant{Name: d.name, Run: clientsOf(goroutines, l.Seed, w.op)}
		entrants[i].Counts = w.counts
		// The thread's figures are for a machine with every core in use.
		if d.published != 0 && goroutines == l.Cores {
			entrants[i].Published = findings.TPS(d.published)
		}
	}
	return entrants, nil
}

func (e experiment) race(l *findings.Lab, name string, goroutines int) (timings []measure.Timing, err error) {
	err = withRig(func(r *rig) error {
		newEntrants := func() ([]findings.Entrant, error) { return e.entrants(l, r, goroutines) }
		if e.close {
			timings, err = l.RaceCopies(name, goroutines, newEntrants)
			return err
		}
		entrants, err := newEntrants()
		if err == nil {
			timings, err = l.RaceParallel(name, goroutines, entrants...)
		}
		return err
	})
	return timings, err
}

// curve races the designs at every number of goroutines, draws the chart, and returns the
// timings at one goroutine a core.
func curve(l *findings.Lab, title, operation string, e experiment) (perCore []measure.Timing, err error) {
	chart := report.Chart{
		Title: title,
		X:     report.Axis{Label: "goroutines", Log: true},
		Y:     report.Axis{Label: "wall time (ns per " + operation + ")"},
	}
	for _, goroutines := range l.GoroutineCounts() {
		timings, err := e.race(l, fmt.Sprint("goroutines: ", goroutines), goroutines)
		if err != nil {
			return nil, err
		}
		for i, t := range timings {
			chart.Add(e.designs[i].name, report.At(float64(goroutines), t))
		}
		if goroutines == l.Cores {
			perCore = timings
		}
	}
	l.Charts = append(l.Charts, chart)
	return perCore, nil
}
