package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/bufmap/bufmap/mapping"
)

// Additions are what a user's program brings to the command.
type Additions struct {
	Strategies []OutsideStrategy
	Hashes     []OutsideHash
}

// An OutsideStrategy is one that a user's program brings to the command.
type OutsideStrategy struct {
	Name string
	// Defaults has its own settings.
	Defaults map[string]float64
	// A constructor is nil for a key type that the strategy lacks.
	Page     func(Params[mapping.Tag]) (mapping.Mapper[mapping.Tag], error)
	Relation func(Params[mapping.RelFileBackend]) (mapping.Mapper[mapping.RelFileBackend], error)
	Uint64   func(Params[uint64]) (mapping.Mapper[uint64], error)
}

// StrategyFor returns the strategy for one key type. Its Make is nil if it lacks that.
func StrategyFor[K Key](o OutsideStrategy) Strategy[K] {
	construct := ofType[func(Params[K]) (mapping.Mapper[K], error)](o.Page, o.Relation, o.Uint64)
	return Strategy[K]{Name: o.Name, Traits: Outside | TakesHash, Make: construct}
}

// Keys returns the names of the key types that it takes.
func (o OutsideStrategy) Keys() []string {
	return keyNames(o.Page != nil, o.Relation != nil, o.Uint64 != nil)
}

// Settings returns the names of its settings, in order.
func (o OutsideStrategy) Settings() []string { return slices.Sorted(maps.Keys(o.Defaults)) }

// An OutsideHash is one that a user's program brings to the command.
type OutsideHash struct {
	Name string
	// A function is nil for a key type that the hash lacks.
	Page     func(mapping.Tag) uint64
	Relation func(mapping.RelFileBackend) uint64
	Uint64   func(uint64) uint64
}

// HashFor returns the hash for one key type. Its Func is nil if it lacks that.
func HashFor[K Key](o OutsideHash) Hash[K] {
	return Hash[K]{Name: o.Name, Func: ofType[func(K) uint64](o.Page, o.Relation, o.Uint64)}
}

// Keys returns the names of the key types that it takes.
func (o OutsideHash) Keys() []string {
	return keyNames(o.Page != nil, o.Relation != nil, o.Uint64 != nil)
}

// ofType returns whichever of the functions for each key type has the type F.
func ofType[F any](functions ...any) (found F) {
	for _, function := range functions {
		if f, ok := function.(F); ok {
			found = f
		}
	}
	return found
}

func keyNames(page, relation, integer bool) (names []string) {
	if page {
		names = append(names, PageKey)
	}
	if relation {
		names = append(names, RelationKey)
	}
	if integer {
		names = append(names, IntegerKey)
	}
	return names
}

// Check returns an error for a strategy or a hash that flags could not name, that a
// report could not tell from another, or that takes no key type.
func (a Additions) Check() error {
	strategies, hashes := names{}, names{runtimeHash: ours}
	for _, s := range WithBaseline[uint64]() {
		strategies[s.Name] = ours
	}
	for _, h := range Hashes[uint64]() {
		hashes[h.Name] = ours
	}
	for _, o := range a.Strategies {
		if err := cmp.Or(strategies.add(o.Name), o.check()); err != nil {
			return fmt.Errorf("strategy %q: %w", o.Name, err)
		}
	}
	for _, o := range a.Hashes {
		if err := cmp.Or(hashes.add(o.Name), o.check()); err != nil {
			return fmt.Errorf("hash %q: %w", o.Name, err)
		}
	}
	return nil
}

// names says who has taken each name.
type names map[string]string

const (
	ours     = "one of bufmap's own"
	nameRule = `must be one word, with none of , = / or "`
)

func (n names) add(name string) error {
	if !isName(name) {
		return errors.New("its Name " + nameRule)
	}
	if owner, taken := n[name]; taken {
		return fmt.Errorf("the name is taken by %s; choose another", owner)
	}
	n[name] = "an earlier one"
	return nil
}

func (o OutsideHash) check() error {
	if o.Keys() == nil {
		return errors.New("it has no function; give it Page, Relation or Uint64")
	}
	return nil
}

func (o OutsideStrategy) check() error {
	if o.Keys() == nil {
		return errors.New("it has no constructor; give it Page, Relation or Uint64")
	}
	for _, name := range o.Settings() {
		if !isName(name) {
			return fmt.Errorf("its Params has %q; a name %s", name, nameRule)
		}
		if value := o.Defaults[name]; math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("its Params has %v for %s; a default must be finite", value, name)
		}
	}
	return nil
}

// isName rules out what separates values in a flag, or parts in a benchmark's name.
func isName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(c rune) bool { return !unicode.IsPrint(c) || strings.ContainsRune(` ,=/"`, c) })
}

// Grows reports whether a table made with no capacity takes the given number of
// keys, or at least more than any default size. It is how we tell that someone
// else's table is not [Fixed].
func Grows[K Key](s Strategy[K], p Params[K], entries int) (grows bool) {
	p.Capacity = 0
	_ = Guard(func() error { // The table of the right size will show a fault, if it has one too.
		m, err := s.New(p)
		grows = err == nil && !slices.ContainsFunc(Keys[K](min(entries, 1<<14), 1), func(op Op[K]) bool {
			_, outcome := m.Insert(op.Key, op.Slot)
			return outcome == mapping.Full
		})
		return err
	})
	return grows
}
