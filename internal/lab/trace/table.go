package trace

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// A table is CSV in any dialect, or the output of psql. It knows the shape of
// its rows, and leaves their meaning to a format.
type table struct {
	dialect
	header [][]byte // nil if the first line is a row
	// A row has from least to most fields, and any number of empty ones after
	// them. The two differ by the empty fields that end the first line.
	least, most int
	// loneIDs says that a number alone on a line is a row of nulls.
	loneIDs bool
	// passes, if not nil, is true of a line that the format knows to be no row.
	passes func(in *input, out *tally) bool

	results int // how many have ended: a file may hold several, as \watch writes them
}

// A rowParser reads the fields of one row.
type rowParser func(fields [][]byte, in *input, out *tally) error

// newTable takes its shape from the fields of its first line.
func newTable(d dialect, first [][]byte, isHeader bool) *table {
	t := &table{dialect: d, least: len(trimEmpty(first)), most: len(first)}
	if isHeader {
		t.header = cloneFields(first)
	}
	return t
}

func cloneFields(fields [][]byte) (clones [][]byte) {
	for _, field := range fields {
		clones = append(clones, bytes.Clone(field))
	}
	return clones
}

// match returns the match of a format that reads this table's rows with parse.
func (t *table) match(parse rowParser) match {
	return match{header: t.header != nil, parse: func(in *input, out *tally) error {
		if err := out.filter.where.locate(t.header); err != nil {
			return err
		}
		out.filter.usedWhere = true
		if t.header != nil && !in.scan() {
			return in.err
		}
		return t.eachRow(in, out, parse)
	}}
}

func (t *table) eachRow(in *input, out *tally, parse rowParser) error {
	splitter := newSplitter(t.dialect, in)
	underHeader, afterCount := t.header != nil, false
	return in.each(func(line []byte) error {
		switch {
		case isRowCount(line):
			t.results++
			afterCount = true
			return nil
		case underHeader && isRule(line), t.passes != nil && t.passes(in, out):
			return nil
		case isComment(line):
			in.warn(skippedComment)
			return nil
		}
		fields, err := splitter.split(line)
		switch {
		case err != nil:
			return err
		case len(fields) > 1 && slices.EqualFunc(fields, t.header, bytes.EqualFold):
			t.results++
			underHeader, afterCount = true, false
			return nil
		case !out.filter.where.metBy(fields):
			out.filter.where.leaveOut(fields)
			return nil
		case len(fields) >= t.least && len(trimEmpty(fields)) <= t.most:
			before := out.events
			if err = parse(fields, in, out); err == nil || out.events > before {
				underHeader, afterCount = false, false
				return err
			}
		case t.loneIDs && len(fields) == 1 && isInteger(fields[0]):
			return nil
		case afterCount && !resemblesData(in.line) && !isRule(in.line):
			in.warn(skippedOutside)
			return nil
		default:
			err = fmt.Errorf("the table has %d fields, and %s has %d", t.least, excerpt(in.line), len(fields))
		}
		if isRule(in.line) || skipsAside(in) {
			return nil
		}
		return err
	})
}

// trimEmpty drops the empty fields at the end of a row.
func trimEmpty(fields [][]byte) [][]byte {
	for len(fields) > 0 && len(fields[len(fields)-1]) == 0 {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// findColumn returns the index of the named field, or -1. Case, the way words
// are joined and a "#" that opens the header do not count.
func findColumn(header [][]byte, name string) int {
	name = wordJoints.Replace(name)
	isNamed := func(field []byte) bool { return strings.EqualFold(wordJoints.Replace(string(field)), name) }
	i := slices.IndexFunc(header, isNamed)
	if i < 0 && len(header) > 0 && isNamed(bytes.TrimPrefix(header[0], []byte("#"))) {
		return 0
	}
	return i
}

var wordJoints = strings.NewReplacer(" ", "", "_", "", "-", "")

// checkUnique refuses a header in which a join has left two columns of a name.
func checkUnique(header [][]byte, name string) error {
	first := findColumn(header, name)
	if second := findColumn(header[first+1:], name); second >= 0 {
		return fmt.Errorf("columns %d and %d are both named %s; choose by number, as in --columns relation=2,block=6",
			first+1, first+second+2, name)
	}
	return nil
}

// refuse matches a header in order to say what is wrong with it.
func refuse(err error) match {
	return match{header: true, parse: func(*input, *tally) error { return err }}
}
