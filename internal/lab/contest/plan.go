// Package contest sets tables against each other, for the replay and sweep
// commands: it crosses the parameters asked for, races the tables on each load,
// and says what the results come to.
package contest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/sizing"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

// A Plan holds the command's flags. An empty list means the default.
type Plan struct {
	// The tables.
	Strategies, Hashes, Scans []string
	Fills                     []float64
	BankSizes, Partitions     []int
	// Baseline adds the built-in map to the default strategies.
	Baseline bool
	Key      string

	// A generated load.
	Workloads           []string
	Entries, Goroutines []int
	PinLoad             bool

	// A trace's pool.
	Frames sizing.Sizes
	Policy string
	// Curve asks for the LRU curve too.
	Curve bool

	Timing measure.Options
}

// The defaults that rows spell out.
const (
	defaultFill       = 0.9
	defaultBankSize   = 16
	defaultPartitions = 128
	defaultEntries    = 16384
)

const maxGoroutines = 4096

var scans = []banked.Scan{banked.Vector, banked.Scalar}

// Check returns an error if the plan is a wrong call.
func (p Plan) Check(onTrace bool) error {
	if _, err := variants[mapping.Tag](p); err != nil {
		return err
	}
	keys := []string{matrix.PageKey, matrix.RelationKey}
	if !onTrace {
		keys = append(keys, matrix.IntegerKey)
	}
	if !slices.Contains(keys, p.Key) {
		return errtext.Unknown("key", p.Key, keys)
	}
	_, policyErr := p.policy()
	_, workloadErr := p.workloads()
	if err := cmp.Or(policyErr, workloadErr,
		p.Frames.Check(),
		inRange("entries", p.Entries, 1, matrix.MaxEntries),
		inRange("goroutines", p.Goroutines, 1, maxGoroutines),
	); err != nil {
		return err
	}
	if onTrace && (len(p.Workloads)+len(p.Entries)+len(p.Goroutines) > 0 || p.PinLoad) {
		return errors.New("--workload, --entries, --goroutines and --pin-load describe a generated load, " +
			"and do not go with a trace; set its table's size with --frames")
	}
	if p.Key == matrix.RelationKey && p.Frames.InBytes() {
		return errors.New("with --key relation, --frames counts open relations, and takes no unit")
	}
	if !onTrace && (len(p.Frames) > 0 || p.Policy != "") {
		return errors.New("--frames and --policy need a trace; set a generated load's size with --entries")
	}
	return nil
}

func inRange[T int | float64](flag string, values []T, low, high T) error {
	for _, v := range values {
		if err := errtext.InRange("--"+flag, v, low, high); err != nil {
			return err
		}
	}
	return nil
}

func (p Plan) policy() (replay.Policy, error) {
	switch {
	case p.Policy == replay.Optimal:
		return replay.Policy{}, errors.New("no pool can run the policy optimal, so there is nothing to time; inspect counts its misses")
	case strings.Contains(p.Policy, ","):
		return replay.Policy{}, fmt.Errorf("--policy is %q; a race takes one policy, and inspect compares several", p.Policy)
	}
	return errtext.Find("policy", cmp.Or(p.Policy, replay.LRU), replay.Practical(), func(p replay.Policy) string { return p.Name })
}

func (p Plan) workloads() ([]matrix.Workload, error) {
	return findAll(values(p.Workloads, "hit"), matrix.FindWorkload)
}

// values returns a flag's values without repeats, or else its default.
func values[T comparable](given []T, fallback ...T) (list []T) {
	for _, v := range given {
		if !slices.Contains(list, v) {
			list = append(list, v)
		}
	}
	if list == nil {
		return fallback
	}
	return list
}

func findAll[T any](names []string, find func(string) (T, error)) ([]T, error) {
	found := make([]T, len(names))
	for i, name := range names {
		var err error
		if found[i], err = find(strings.TrimSpace(name)); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// A variant is one table to race.
type variant[K comparable] struct {
	strategy matrix.Strategy[K]
	params   matrix.Params[K]
	// row has the parameters as the report names them.
	row report.Row
}

// variants crosses each strategy with those parameters that it takes.
func variants[K comparable](p Plan) ([]variant[K], error) {
	strategies, strategyErr := findAll(values(p.Strategies), matrix.FindStrategy[K])
	hashes, hashErr := findAll(values(p.Hashes, matrix.DefaultHash), matrix.FindHash[K])
	chosenScans, scanErr := findAll(values(p.Scans, banked.Vector.String()), func(name string) (banked.Scan, error) {
		return errtext.Find("scan", name, scans, banked.Scan.String)
	})
	if err := cmp.Or(strategyErr, hashErr, scanErr,
		inRange("fill", p.Fills, 0.1, 0.98),
		inRange("bank-size", p.BankSizes, 1, matrix.MaxEntries),
		inRange("partitions", p.Partitions, 1, 1<<16),
	); err != nil {
		return nil, err
	}
	if len(strategies) == 0 {
		if strategies = matrix.Strategies[K](); p.Baseline {
			strategies = matrix.WithBaseline[K]()
		}
	}
	if err := cmp.Or(
		applies("hash", len(p.Hashes) > 0, matrix.TakesHash, strategies),
		applies("fill", len(p.Fills) > 0, matrix.TakesFill, strategies),
		applies("pin-load", p.PinLoad, matrix.TakesFill, strategies),
		applies("bank-size", len(p.BankSizes) > 0, matrix.TakesBankSize, strategies),
		applies("scan", len(p.Scans) > 0, matrix.TakesScan, strategies),
		applies("partitions", len(p.Partitions) > 0, matrix.TakesPartitions, strategies),
	); err != nil {
		return nil, err
	}

	var list []variant[K]
	for _, s := range strategies {
		list = append(list, variant[K]{s, matrix.Params[K]{Seed: p.Timing.Seed}, report.Row{
			Strategy: s.Name, Hash: s.HashName(matrix.DefaultHash), Key: p.Key,
		}})
	}
	list = cross(list, matrix.TakesHash, hashes, func(v *variant[K], h matrix.Hash[K]) { v.params.Hash, v.row.Hash = h.Func, h.Name })
	list = cross(list, matrix.TakesFill, values(p.Fills, defaultFill), func(v *variant[K], f float64) { v.params.Fill, v.row.Fill = f, f })
	list = cross(list, matrix.TakesBankSize, values(p.BankSizes, defaultBankSize), func(v *variant[K], n int) { v.params.BankSize, v.row.BankSize = n, n })
	list = cross(list, matrix.TakesScan, chosenScans, func(v *variant[K], s banked.Scan) { v.params.Scan, v.row.Scan = s, s.String() })
	list = cross(list, matrix.TakesPartitions, values(p.Partitions, defaultPartitions), func(v *variant[K], n int) { v.params.Partitions, v.row.Partitions = n, n })
	return list, nil
}

// cross replaces each variant that has the trait with one for each value.
func cross[K comparable, T any](list []variant[K], trait matrix.Traits, values []T, set func(*variant[K], T)) (crossed []variant[K]) {
	for _, v := range list {
		if !v.strategy.Has(trait) {
			crossed = append(crossed, v)
			continue
		}
		for _, value := range values {
			set(&v, value)
			crossed = append(crossed, v)
		}
	}
	return crossed
}

// applies returns an error for a flag that was given and would change nothing.
func applies[K comparable](flag string, given bool, trait matrix.Traits, chosen []matrix.Strategy[K]) error {
	if !given || slices.ContainsFunc(chosen, func(s matrix.Strategy[K]) bool { return s.Has(trait) }) {
		return nil
	}
	var takers []string
	for _, s := range matrix.Strategies[K]() {
		if s.Has(trait) {
			takers = append(takers, s.Name)
		}
	}
	return fmt.Errorf("--%s applies to none of the strategies chosen; it is for %s", flag, strings.Join(takers, ", "))
}
