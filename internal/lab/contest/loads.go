package contest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
)

// A load is a workload, as --mix and --skew have changed it.
type load struct {
	matrix.Workload
	// mix and skew are for its rows. They are set where a flag replaced the workload's own.
	mix  string
	skew *float64
}

// loads crosses each workload with those of --mix and --skew that it takes.
func (p Plan) loads() (list []load, err error) {
	byDefault := "hit"
	if len(p.Mixes) > 0 {
		byDefault = "mixed"
	}
	workloads, workloadErr := findAll(values(p.Workloads, byDefault), matrix.FindWorkload)
	mixes, mixErr := findAll(p.Mixes, p.parseMix)
	if err := cmp.Or(workloadErr, mixErr, inRange("skew", p.Skews, 0, matrix.MaxSkew),
		noRepeats("mix", mixes), noRepeats("skew", p.Skews),
	); err != nil {
		return nil, err
	}

	for _, w := range workloads {
		own := []load{{Workload: w}}
		if !w.StartsEmpty() {
			own = replace(own, mixes, func(l *load, m matrix.Mix) { l.Mix, l.mix = m, m.String() })
		}
		if slices.ContainsFunc(own, load.TakesSkew) {
			own = replace(own, p.Skews, func(l *load, s float64) { l.Skew, l.skew = s, new(math.Abs(s)) }) // -0 is 0.
		}
		list = append(list, own...)
	}
	if len(mixes) > 0 && !slices.ContainsFunc(list, func(l load) bool { return l.mix != "" }) {
		return nil, errors.New("--mix does not apply to grow, which only inserts")
	}
	if len(p.Skews) > 0 && !slices.ContainsFunc(list, load.TakesSkew) {
		return nil, errors.New("--skew applies to none of the loads chosen; it is for those with hits, other than scan")
	}
	return list, nil
}

func (p Plan) parseMix(text string) (matrix.Mix, error) {
	mix, err := matrix.ParseMix(text)
	if err != nil {
		return mix, fmt.Errorf("--mix is %q; %w", text, err)
	}
	entries, goroutines := slices.Min(values(p.Entries, defaultEntries)), slices.Max(values(p.Goroutines, 1))
	if mix.Churn > 0 && entries <= goroutines {
		return mix, fmt.Errorf("--mix is %q; each goroutine churns entries of its own, so --entries must be more than %d", text, goroutines)
	}
	return mix, nil
}

func noRepeats[T comparable](flag string, given []T) error {
	for i, value := range given {
		if slices.Contains(given[:i], value) {
			return fmt.Errorf("--%s has %v twice; give each value once", flag, value)
		}
	}
	return nil
}

// replace returns a copy of each item for each value, or the items if there is no value.
func replace[Item, T any](items []Item, values []T, set func(*Item, T)) (crossed []Item) {
	if len(values) == 0 {
		return items
	}
	for _, item := range items {
		for _, value := range values {
			set(&item, value)
			crossed = append(crossed, item)
		}
	}
	return crossed
}
