// Package errtext words the error for a value that is not allowed: a name that is
// not on a list, or a number out of range.
package errtext

import (
	"fmt"
	"strings"
)

// Unknown returns an error that names got and the allowed names of its kind,
// and suggests the nearest if got looks like a slip for it.
func Unknown(kind, got string, allowed []string) error {
	list := strings.Join(allowed, ", ")
	if near := nearest(strings.ToLower(got), allowed); near != "" {
		return fmt.Errorf("unknown %s %q: did you mean %q? Choose from %s", kind, got, near, list)
	}
	return fmt.Errorf("unknown %s %q: choose from %s", kind, got, list)
}

// Find returns the item that has the given name, or the error of [Unknown].
func Find[T any](kind, name string, items []T, nameOf func(T) string) (T, error) {
	names := make([]string, len(items))
	for i, item := range items {
		if names[i] = nameOf(item); names[i] == name {
			return item, nil
		}
	}
	var none T
	return none, Unknown(kind, name, names)
}

func nearest(got string, allowed []string) string {
	best, bestEdits := "", len(got)/4+2
	for _, name := range allowed {
		edits := distance(got, strings.ToLower(name))
		if len(got) >= 3 && strings.Contains(strings.ToLower(name), got) {
			edits = min(edits, 1)
		}
		if edits < bestEdits && edits < len(got) {
			best, bestEdits = name, edits
		}
	}
	return best
}

// distance is Levenshtein's: the bytes to insert, delete or replace in a to
// make b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
