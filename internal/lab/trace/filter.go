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
	// leftOut has files that no glob matched.
	leftOut examples
}

// examples are the first few distinct names, to show in an error.
type examples []string

const mostExamples = 5

func (s *examples) add(name []byte) {
	if len(*s) <= mostExamples && !slices.ContainsFunc(*s, func(seen string) bool { return seen == string(name) }) {
		*s = append(*s, string(name))
	}
}

func (s examples) String() string {
	const longest = 200 // characters
	var quoted []string
	for _, name := range s {
		quoted = append(quoted, fmt.Sprintf("%.*q", longest, name))
	}
	if len(s) > mostExamples {
		quoted[mostExamples] = "and more"
	}
	return strings.Join(quoted, ", ")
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

// blame returns the error for a trace with no references, if the filter left any out.
// No one line is at fault.
func (f *filter) blame(in *input) error {
	var flags, seen []string
	if f.leftOut != nil {
		flags, seen = append(flags, "--"+flagFiles), append(seen, "the files left out are "+f.leftOut.String())
	}
	for _, c := range f.where {
		switch {
		case c.seen != nil:
			flags, seen = append(flags, "--"+flagWhere), append(seen, fmt.Sprintf("column %s has %s", c.column, c.seen))
		case c.width > 0:
			in.number = 0
			return fmt.Errorf("--%s: the table has no column %s; its widest row has %d", flagWhere, c.column, c.width)
		}
	}
	if flags == nil {
		return nil
	}
	in.number = 0
	return fmt.Errorf("the trace has no page reference that matches %s; %s", strings.Join(slices.Compact(flags), " and "), strings.Join(seen, "; "))
}

// A condition is met by a row that has any of the values in a column.
type condition struct {
	column string
	at     int // the field, or -1 until a name has been found
	values []string
	// Of the rows that were left out, width is the most fields, and seen has values.
	width int
	seen  examples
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

// leaveOut notes a row that does not meet them.
func (cs conditions) leaveOut(fields [][]byte) {
	for i := range cs {
		c := &cs[i]
		if c.width = max(c.width, len(fields)); c.at < len(fields) {
			c.seen.add(fields[c.at])
		}
	}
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
