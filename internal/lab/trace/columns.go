package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
)

// The roles that --columns gives out: the parts of a tag, then the other ways
// to name a page within its relation.
const (
	roleOffset = tagParts + iota
	roleSize
	roleKey
	roles
)

var roleNames = [roles]string{"tablespace", "database", "relation", "fork", "block", "offset", "size", "key"}

// A columnSpec has, for each role, a column's name or its number from 1, or "".
type columnSpec [roles]string

// parseColumns reads ROLE=COLUMN pairs. A lone COLUMN is the block.
func parseColumns(text string) (columnSpec, error) {
	var spec columnSpec
	for pair := range strings.SplitSeq(text, ",") {
		name, column, paired := strings.Cut(pair, "=")
		if !paired {
			if strings.Contains(text, ",") {
				return spec, fmt.Errorf("--columns: %q is not ROLE=COLUMN; the roles are %s", pair, strings.Join(roleNames[:], ", "))
			}
			name, column = roleNames[tagBlock], pair
		}
		if err := spec.set(strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(column)); err != nil {
			return spec, fmt.Errorf("--columns: %w", err)
		}
	}
	if err := spec.check(); err != nil {
		return spec, fmt.Errorf("--columns: %w", err)
	}
	return spec, nil
}

func (s *columnSpec) set(name, column string) error {
	role := slices.Index(roleNames[:], name)
	switch {
	case role < 0:
		return errtext.Unknown("role", name, roleNames[:])
	case s[role] != "":
		return fmt.Errorf("%s is given twice", name)
	case !isColumn(column):
		return fmt.Errorf("%s is %q; it must be a name in the header, or a column's number from 1", name, column)
	}
	s[role] = column
	return nil
}

func (s *columnSpec) check() error {
	ways := slices.DeleteFunc([]string{s[tagBlock], s[roleOffset], s[roleKey]}, func(c string) bool { return c == "" })
	switch {
	case len(ways) != 1:
		return errors.New("exactly one of block, offset and key must be given")
	case s[roleSize] != "" && s[roleOffset] == "":
		return errors.New("size needs offset")
	case s[tagFork] != "" && s[tagBlock] == "":
		return errors.New("fork needs block")
	}
	return nil
}

// isColumn is true of a name, and of a number from 1.
func isColumn(column string) bool {
	return column != "" && (!isInteger([]byte(column)) || columnIndex(column) >= 0)
}

// columnIndex returns the field that a column's number means, or -1.
func columnIndex(column string) int {
	n, err := strconv.Atoi(column)
	if err != nil || n < 1 {
		return -1
	}
	return n - 1
}

// names returns the columns that are given by name.
func (s *columnSpec) names() []string {
	return slices.DeleteFunc(slices.Clone(s[:]), func(c string) bool { return c == "" || columnIndex(c) >= 0 })
}

// locate returns each role's field, or -1, and whether a line has them all.
func (s *columnSpec) locate(fields [][]byte) (at [roles]int, ok bool) {
	for role, column := range s {
		if at[role] = columnIndex(column); column == "" {
			continue
		}
		if at[role] < 0 {
			at[role] = findColumn(fields, column)
		}
		if at[role] < 0 || at[role] >= len(fields) {
			return at, false
		}
	}
	return at, true
}
