// Package contest sets tables against each other, for the replay and sweep
// commands: it crosses the parameters asked for, races the tables on each load,
// and says what the results come to.
package contest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/sizing"
	"github.com/bufmap/bufmap/mapping"
)

// A Plan holds the command's flags. An empty list means the default.
type Plan struct {
	// The tables.
	Strategies, Hashes, Scans []string
	Fills, Headrooms          []float64
	BankSizes, Partitions     []int
	// Outside has the program's own strategies and hashes, and Params those strategies'
	// settings to try, each as NAME=A,B.
	Outside matrix.Additions
	Params  []string
	// Baseline adds the built-in map to the default strategies.
	Baseline bool
	Key      string

	// A generated load.
	Workloads, Mixes []string
	Skews            []float64
	Entries          []int
	PinLoad          bool

	// A trace's pool.
	Frames   sizing.Sizes
	Policy   string
	Postgres replay.Version
	// Curve asks for the LRU curve too.
	Curve bool

	Goroutines []int
	// Latency asks for the times of single operations too.
	Latency bool
	Timing  measure.Options
}

// The defaults that rows spell out. That of the partitions is partitioned's.
const (
	defaultFill       = 0.9
	defaultBankSize   = 16
	defaultPartitions = 128
	defaultEntries    = 16384
)

const maxGoroutines = 4096

// Check returns an error if the plan is a wrong call.
func (p Plan) Check(onTrace bool) error {
	keys := []string{matrix.PageKey, matrix.RelationKey}
	if !onTrace {
		keys = append(keys, matrix.IntegerKey)
	}
	if !slices.Contains(keys, p.Key) {
		return errtext.Unknown("key", p.Key, keys)
	}
	if err := cmp.Or(p.checkLoad(onTrace),
		p.Frames.Check(),
		inRange("entries", p.Entries, 1, matrix.MaxEntries),
		inRange("goroutines", p.Goroutines, 1, maxGoroutines),
	); err != nil {
		return err
	}
	var tableErr error
	switch p.Key {
	case matrix.PageKey:
		_, tableErr = variants[mapping.Tag](p)
	case matrix.RelationKey:
		_, tableErr = variants[mapping.RelFileBackend](p)
	case matrix.IntegerKey:
		_, tableErr = variants[uint64](p)
	}
	_, policyErr := p.policy()
	return cmp.Or(tableErr, policyErr)
}

// checkLoad refuses the flags of one kind of load on the other.
func (p Plan) checkLoad(onTrace bool) error {
	if onTrace && (len(p.Workloads)+len(p.Mixes)+len(p.Skews)+len(p.Entries) > 0 || p.PinLoad) {
		return errors.New("--workload, --mix, --skew, --entries and --pin-load describe a generated load, " +
			"and do not go with a trace; set its table's size with --frames")
	}
	if p.Key == matrix.RelationKey && p.Frames.InBytes() {
		return errors.New("with --key relation, --frames counts open relations, and takes no unit")
	}
	if !onTrace && p.Postgres != 0 {
		return errors.New("--postgres needs a trace")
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
	policy, err := errtext.Find("policy", cmp.Or(p.Policy, p.Postgres.DefaultPolicy()), replay.Practical(), func(p replay.Policy) string { return p.Name })
	if err != nil {
		return policy, err
	}
	one := []replay.Policy{policy}
	err = p.Postgres.Apply(one)
	return one[0], err
}

// shared reports whether the tables must be safe for concurrent use. Along a curve over
// goroutines, a table must be the same throughout.
func (p Plan) shared() bool { return slices.Max(values(p.Goroutines, 1)) > 1 }

// outside returns the outside strategy of the given name, which for one of ours is zero.
func (p Plan) outside(name string) matrix.OutsideStrategy {
	if i := slices.IndexFunc(p.Outside.Strategies, func(o matrix.OutsideStrategy) bool { return o.Name == name }); i >= 0 {
		return p.Outside.Strategies[i]
	}
	return matrix.OutsideStrategy{}
}

// takers returns, for each setting of the outside strategies, those that have it.
func (p Plan) takers() map[string][]string {
	takers := map[string][]string{}
	for _, o := range p.Outside.Strategies {
		for name := range o.Defaults {
			takers[name] = append(takers[name], o.Name)
		}
	}
	return takers
}

// params returns the values asked for each setting.
func (p Plan) params() (map[string][]float64, error) {
	asked, takers := map[string][]float64{}, p.takers()
	for _, param := range p.Params {
		name, list, _ := strings.Cut(param, "=")
		if len(takers) == 0 {
			return nil, fmt.Errorf("unknown setting %q: --param is for strategies given to lab.Main, and none here has a setting", name)
		} else if takers[name] == nil {
			return nil, fmt.Errorf("--param: %w", errtext.Unknown("setting", name, slices.Sorted(maps.Keys(takers))))
		}
		for text := range strings.SplitSeq(list, ",") {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("--param is %q; it takes a name and numbers, as in %s=1,2, and comes once for each name", param, name)
			}
			asked[name] = append(asked[name], value)
		}
	}
	return asked, nil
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
