package matrix

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/bufmap/bufmap/mapping"
)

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

// ForKey returns the strategy for one key type. Its Make is nil if it lacks that.
func ForKey[K Key](o OutsideStrategy) Strategy[K] {
	s := Strategy[K]{Name: o.Name, Traits: Outside | TakesHash}
	switch construct := any(&s.Make).(type) {
	case *func(Params[mapping.Tag]) (mapping.Mapper[mapping.Tag], error):
		*construct = o.Page
	case *func(Params[mapping.RelFileBackend]) (mapping.Mapper[mapping.RelFileBackend], error):
		*construct = o.Relation
	case *func(Params[uint64]) (mapping.Mapper[uint64], error):
		*construct = o.Uint64
	}
	return s
}

// Keys returns the names of the key types that it takes.
func (o OutsideStrategy) Keys() (names []string) {
	if o.Page != nil {
		names = append(names, PageKey)
	}
	if o.Relation != nil {
		names = append(names, RelationKey)
	}
	if o.Uint64 != nil {
		names = append(names, IntegerKey)
	}
	return names
}

// Settings returns the names of its settings, in order.
func (o OutsideStrategy) Settings() []string { return slices.Sorted(maps.Keys(o.Defaults)) }

// CheckOutside returns an error for a strategy that flags could not name, that a
// report could not tell from another, or that can make no table.
func CheckOutside(all []OutsideStrategy) error {
	for i, o := range all {
		err := o.check()
		if _, unknown := FindStrategy[uint64](o.Name); unknown == nil {
			err = errors.New("the name is taken by one of bufmap's own; choose another")
		} else if slices.ContainsFunc(all[:i], func(earlier OutsideStrategy) bool { return earlier.Name == o.Name }) {
			err = errors.New("the name is taken by an earlier one; choose another")
		}
		if err != nil {
			return fmt.Errorf("strategy %q: %w", o.Name, err)
		}
	}
	return nil
}

func (o OutsideStrategy) check() error {
	const nameRule = `must be one word, with none of , = / or "`
	if !isName(o.Name) {
		return errors.New("its Name " + nameRule)
	}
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
