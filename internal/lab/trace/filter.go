package trace

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A List is the values of a flag that may be given several times, a line each.
type List string

// Set adds a value.
func (l *List) Set(value string) error {
	*l += List(value + "\n")
	return nil
}

// String returns the values with commas between them.
func (l List) String() string { return strings.Join(l.values(), ",") }

// Type names the flag's type.
func (List) Type() string { return "list" }

func (l List) values() []string {
	if l == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(l), "\n"), "\n")
}

// A filter is what --files and --where leave of a trace.
type filter struct {
	globs []string
	where conditions
	// A parser that applies one of the two says so.
	usedGlobs, usedWhere bool
}

func newFilter(o Options) (f filter, err error) {
	f.globs = o.Files.values()
	for _, glob := range f.globs {
		if _, err := path.Match(glob, ""); err != nil {
			return f, fmt.Errorf("--%s is %q: %w", flagFiles, glob, err)
		}
	}
	for _, pair := range o.Where.values() {
		column, value, paired := strings.Cut(pair, "=")
		if column = strings.TrimSpace(column); !paired || !isColumn(column) {
			return f, fmt.Errorf("--%s is %q; it takes COLUMN=VALUE, with a name in the header or a column's number from 1", flagWhere, pair)
		}
		i := slices.IndexFunc(f.where, func(c condition) bool { return c.column == column })
		if i < 0 {
			i, f.where = len(f.where), append(f.where, condition{column: column, at: columnIndex(column)})
		}
		f.where[i].values = append(f.where[i].values, strings.TrimSpace(value))
	}
	return f, nil
}

// keepsFile reports whether a glob matches the path, or its end from any folder on.
func (f *filter) keepsFile(name string) bool {
	f.usedGlobs = true
	for more := f.globs != nil; more; _, name, more = strings.Cut(name, "/") {
		for _, glob := range f.globs {
			if matched, _ := path.Match(glob, name); matched { // newFilter has checked it.
				return true
			}
		}
	}
	return f.globs == nil
}

// blame ends the error for a trace with no references.
func (f *filter) blame() string {
	var flags []string
	if f.usedGlobs && f.globs != nil {
		flags = append(flags, "--"+flagFiles)
	}
	if f.usedWhere && f.where != nil {
		flags = append(flags, "--"+flagWhere)
	}
	if flags == nil {
		return ""
	}
	return " that matches " + strings.Join(flags, " and ")
}

// A condition is met by a row that has any of the values in a column.
type condition struct {
	column string
	at     int // the field, or -1 until a name has been found
	values []string
}

type conditions []condition

// locate finds the columns that are given by name.
func (cs conditions) locate(header [][]byte) error {
	for i, c := range cs {
		if c.at >= 0 {
			continue
		}
		if cs[i].at = findColumn(header, c.column); cs[i].at < 0 {
			return fmt.Errorf("--%s: the table has no column named %q; give a name in its header, or a number from 1", flagWhere, c.column)
		}
		if err := checkUnique(header, c.column); err != nil {
			return err
		}
	}
	return nil
}

func (cs conditions) names() (names []string) {
	for _, c := range cs {
		if c.at < 0 {
			names = append(names, c.column)
		}
	}
	return names
}

// metBy reports whether a row meets them all. They must have been located.
func (cs conditions) metBy(fields [][]byte) bool {
	for _, c := range cs {
		if c.at >= len(fields) || !slices.ContainsFunc(c.values, func(value string) bool {
			return value == string(fields[c.at]) || value == string(trimPoint(fields[c.at]))
		}) {
			return false
		}
	}
	return true
}
