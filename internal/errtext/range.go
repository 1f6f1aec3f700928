package errtext

import "fmt"

// InRange returns an error that names a value, and the range that it is outside.
// NaN is outside every range.
func InRange[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be from %v to %v", name, value, low, high)
}

// InRangeOrZero is [InRange] for a field whose zero value means its default.
func InRangeOrZero[T int | float64](name string, value, low, high T) error {
	if err := InRange(name, value, low, high); err != nil && value != 0 {
		return fmt.Errorf("%w, or 0 for the default", err)
	}
	return nil
}
