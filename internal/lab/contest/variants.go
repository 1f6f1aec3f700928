package contest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping/banked"
)

const maxHeadroom = 100

var scans = []banked.Scan{banked.Vector, banked.Scalar}

// A variant is one table to race.
type variant[K comparable] struct {
	strategy matrix.Strategy[K]
	params   matrix.Params[K]
	// row has the parameters as the report names them.
	row report.Row
}

// capacity returns the room that the table gets for so many entries.
func (v variant[K]) capacity(entries int) int {
	return int(min(math.Ceil(float64(entries)*max(1, v.row.Headroom)), math.MaxInt32))
}

// mayRefuse reports whether the table could lack room for a key while it has room for others.
func (v variant[K]) mayRefuse() bool { return v.strategy.Has(matrix.TakesBankSize | matrix.Outside) }

// String names the table for an error.
func (v variant[K]) String() string {
	return result{Row: v.row, traits: v.strategy.Traits}.String()
}

// variants crosses each strategy with those parameters that it takes.
func variants[K matrix.Key](p Plan) ([]variant[K], error) {
	strategies, strategyErr := strategies[K](p)
	hashes, hashErr := hashes[K](p)
	chosenScans, scanErr := findAll(values(p.Scans, banked.Vector.String()), func(name string) (banked.Scan, error) {
		return errtext.Find("scan", name, scans, banked.Scan.String)
	})
	loads, loadErr := p.loads()
	if err := cmp.Or(strategyErr, hashErr, scanErr, loadErr,
		inRange("fill", p.Fills, 0.1, 0.98),
		inRange("bank-size", p.BankSizes, 1, matrix.MaxEntries),
		inRange("partitions", p.Partitions, 0, 1<<16),
		inRange("headroom", p.Headrooms, 1, maxHeadroom),
	); err != nil {
		return nil, err
	}

	var list []variant[K]
	for _, s := range strategies {
		list = append(list, variant[K]{s, matrix.Params[K]{Seed: p.Timing.Seed, Shared: p.shared()}, report.Row{
			Strategy: s.Name, Hash: s.HashName(matrix.DefaultHash), Key: p.Key,
		}})
	}
	list, paramErr := crossParams(list, p)
	// To find that an outside table is fixed we must overfill one, so we ask only if it matters.
	if len(p.Headrooms) > 0 || slices.ContainsFunc(loads, load.StartsEmpty) {
		for i, v := range list {
			if v.strategy.Has(matrix.Outside) && !matrix.Grows(v.strategy, v.params, matrix.MaxEntries) {
				list[i].strategy.Traits |= matrix.Fixed
			}
		}
	}
	if err := cmp.Or(paramErr,
		applies("hash", len(p.Hashes) > 0, matrix.TakesHash, list),
		applies("fill", len(p.Fills) > 0, matrix.TakesFill, list),
		applies("pin-load", p.PinLoad, matrix.TakesFill, list),
		applies("bank-size", len(p.BankSizes) > 0, matrix.TakesBankSize, list),
		applies("scan", len(p.Scans) > 0, matrix.TakesScan, list),
		applies("partitions", len(p.Partitions) > 0, matrix.TakesPartitions, list),
		applies("headroom", len(p.Headrooms) > 0, matrix.Fixed, list),
	); err != nil {
		return nil, err
	}

	list = cross(list, matrix.TakesHash, hashes, func(v *variant[K], h matrix.Hash[K]) { v.params.Hash, v.row.Hash = h.Func, h.Name })
	list = cross(list, matrix.TakesFill, values(p.Fills, defaultFill), func(v *variant[K], f float64) { v.params.Fill, v.row.Fill = f, f })
	list = cross(list, matrix.TakesBankSize, values(p.BankSizes, defaultBankSize), func(v *variant[K], n int) { v.params.BankSize, v.row.BankSize = n, n })
	list = cross(list, matrix.TakesScan, chosenScans, func(v *variant[K], s banked.Scan) { v.params.Scan, v.row.Scan = s, s.String() })
	list = crossPartitions(list, p.Partitions)
	list = cross(list, matrix.Fixed, values(p.Headrooms), func(v *variant[K], h float64) { v.row.Headroom = h })
	return list, nil
}

// strategies returns those named, or else all that take the key.
func strategies[K matrix.Key](p Plan) ([]matrix.Strategy[K], error) {
	all := matrix.Strategies[K]()
	if p.Baseline || len(p.Strategies) > 0 {
		all = matrix.WithBaseline[K]()
	}
	for _, o := range p.Outside.Strategies {
		all = append(all, matrix.StrategyFor[K](o))
	}
	if len(p.Strategies) == 0 {
		return slices.DeleteFunc(all, func(s matrix.Strategy[K]) bool { return s.Make == nil }), nil
	}
	return findAll(values(p.Strategies), func(name string) (matrix.Strategy[K], error) {
		s, err := errtext.Find("strategy", name, all, func(s matrix.Strategy[K]) string { return s.Name })
		if err == nil && s.Make == nil {
			err = fmt.Errorf("%s has no constructor for --key %s; it takes %s", name, p.Key, report.Listed(p.outside(name).Keys()))
		}
		return s, err
	})
}

// hashes returns those named, or else the default.
func hashes[K matrix.Key](p Plan) ([]matrix.Hash[K], error) {
	all, keys := matrix.Hashes[K](), map[string][]string{}
	for _, o := range p.Outside.Hashes {
		all, keys[o.Name] = append(all, matrix.HashFor[K](o)), o.Keys()
	}
	return findAll(values(p.Hashes, matrix.DefaultHash), func(name string) (matrix.Hash[K], error) {
		h, err := errtext.Find("hash", name, all, func(h matrix.Hash[K]) string { return h.Name })
		if err == nil && h.Func == nil && name != matrix.DefaultHash {
			err = fmt.Errorf("the hash %s has no function for --key %s; it takes %s", name, p.Key, report.Listed(keys[name]))
		}
		return h, err
	})
}

// crossParams replaces each outside strategy with a variant for each combination of
// its own settings.
func crossParams[K comparable](list []variant[K], p Plan) (crossed []variant[K], err error) {
	asked, err := p.params()
	if err != nil {
		return nil, err
	}
	unused := maps.Clone(asked)
	for _, v := range list {
		o, own := p.outside(v.row.Strategy), []variant[K]{v}
		for _, name := range o.Settings() {
			delete(unused, name)
			own = cross(own, matrix.Outside, values(asked[name], o.Defaults[name]), func(v *variant[K], value float64) {
				params := map[string]float64{}
				maps.Copy(params, v.row.Params)
				params[name] = value
				v.params.Own, v.row.Params = params, params
			})
		}
		crossed = append(crossed, own...)
	}
	if len(unused) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(unused)))
		return nil, fmt.Errorf("--param %s applies to none of the strategies chosen with --key %s; it is for %s",
			name, p.Key, strings.Join(p.takers()[name], ", "))
	}
	return crossed, nil
}

// crossPartitions takes 0 for a strategy's default. A table in banks has one lock for each
// bank by default, and no locks at all unless it is shared or they are asked for.
func crossPartitions[K comparable](list []variant[K], asked []int) (crossed []variant[K]) {
	for _, v := range list {
		counts := slices.Clone(asked)
		if !v.strategy.Has(matrix.TakesBankSize) {
			counts = values(counts, 0)
			for i, n := range counts {
				counts[i] = cmp.Or(n, defaultPartitions)
			}
		}
		crossed = append(crossed, cross([]variant[K]{v}, matrix.TakesPartitions, values(counts), func(v *variant[K], n int) {
			v.params.Shared, v.params.Partitions, v.row.Partitions = true, n, &n
		})...)
	}
	return crossed
}

// cross replaces each variant that has the trait with one for each value.
func cross[K comparable, T any](list []variant[K], trait matrix.Traits, values []T, set func(*variant[K], T)) (crossed []variant[K]) {
	for _, v := range list {
		own := []variant[K]{v}
		if v.strategy.Has(trait) {
			own = replace(own, values, set)
		}
		crossed = append(crossed, own...)
	}
	return crossed
}

// applies returns an error for a flag that was given and would change nothing.
func applies[K comparable](flag string, given bool, trait matrix.Traits, chosen []variant[K]) error {
	if !given || slices.ContainsFunc(chosen, func(v variant[K]) bool { return v.strategy.Has(trait) }) {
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
