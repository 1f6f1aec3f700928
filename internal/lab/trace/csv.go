package trace

import (
	"math"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/mapping"
)

// matchCSV takes the header that has the named columns. If all are given by
// number it takes the first row, which leaves any header as a title.
func matchCSV(line []byte, o Options) match {
	spec, err := parseColumns(o.Columns)
	if err != nil {
		return match{}
	}
	filter, _ := newFilter(o) // They have been checked.
	names := append(spec.names(), filter.where.names()...)
	for d, fields := range splits(line) {
		at, ok := spec.locate(fields)
		rows := csvRows{at: at, labels: new(labels)}
		if !ok || len(names) == 0 && (!filter.where.metBy(fields) || rows.nonNumber(fields) >= 0 || isCommentedHeader(line, fields)) {
			continue
		}
		// Only the names of --where can tell a header whose other columns have numbers.
		if len(spec.names()) == 0 && slices.ContainsFunc(names, func(name string) bool { return findColumn(fields, name) < 0 }) {
			continue
		}
		for _, name := range names {
			if err := checkUnique(fields, name); err != nil {
				return refuse(err)
			}
		}
		t := newTable(d, fields, len(names) > 0)
		t.least = max(t.least, slices.Max(at[:])+1)
		m := t.match(rows.add).after(rows.explain)
		if !m.header && !slices.ContainsFunc(fields, isInteger) {
			return m.warning("read as a row; if it is a header, give --columns a name from it")
		}
		return m
	}
	return match{}
}

// checkNumbers says why a line that has all the numbered columns of --columns is no row.
func checkNumbers(line []byte, o Options) error {
	spec, err := parseColumns(o.Columns)
	if err != nil || len(spec.names()) > 0 || o.Where != "" {
		return nil //nolint:nilerr // Without --columns there is nothing to explain.
	}
	for _, fields := range splits(line) {
		if at, ok := spec.locate(fields); ok {
			if role := (csvRows{at: at}).nonNumber(fields); role >= 0 {
				return notANumber(roleNames[role], fields[at[role]])
			}
		}
	}
	return nil
}

// isCommentedHeader is true of "# time, key" and of "#time,key", but not of a
// row whose first field is a name such as "#go".
func isCommentedHeader(line []byte, fields [][]byte) bool {
	return isComment(line) || hasPrefix(line, "#") && len(fields) > 1 && !slices.ContainsFunc(fields, isInteger)
}

// isUnwantedRow is true of a line above the first row that --where keeps, in a table
// that needs no header. There may be any number of those, and they need not parse.
func isUnwantedRow(line []byte, o Options, where conditions) bool {
	spec, err := parseColumns(o.Columns)
	if err != nil || where == nil || len(spec.names())+len(where.names()) > 0 {
		return false
	}
	var widest [][]byte
	for _, fields := range splits(line) {
		if where.metBy(fields) {
			return false
		}
		if len(fields) > len(widest) {
			widest = fields
		}
	}
	where.leaveOut(widest)
	return true
}

// csvRows reads rows by the roles of their fields.
type csvRows struct {
	at     [roles]int // each role's field, or -1
	labels *labels
}

// nonNumber returns the first role that needs a number and has none in a line, or -1.
func (r csvRows) nonNumber(fields [][]byte) (role int) {
	for _, role := range []int{tagBlock, roleOffset, roleSize} {
		if r.at[role] >= 0 && !isInteger(fields[r.at[role]]) {
			return role
		}
	}
	return -1
}

// explain gives the tally its legend.
func (r csvRows) explain(_ *input, out *tally) {
	if slices.Max(r.at[:tagBlock]) < 0 {
		out.useIDs()
		return
	}
	out.legend.name = func(file mapping.RelFile) string {
		var parts []string
		for role, n := range []uint32{tagTablespace: file.Tablespace, tagDatabase: file.Database, tagRelation: file.Relation} {
			if r.at[role] >= 0 {
				parts = append(parts, r.labels.text(n))
			}
		}
		return strings.Join(parts, "/")
	}
}

// allNull reports whether a row names no page. A key may be any text, even NULL.
func (r csvRows) allNull(fields [][]byte) bool {
	return !slices.ContainsFunc(r.at[:], func(i int) bool {
		return i >= 0 && len(fields[i]) > 0 && (r.at[roleKey] >= 0 || !isNull(fields[i]))
	})
}

func (r csvRows) add(fields [][]byte, in *input, out *tally) (err error) {
	if r.allNull(fields) {
		in.warn("skipped a row in which every chosen column is empty")
		return nil
	}
	if isTotal(fields) {
		fields = cloneFields(fields) // A look ahead may move the line.
		if isLastRow(in) {
			in.warn("skipped a row of totals")
			return nil
		}
		in.warn("read as a reference, though it may be a row of totals")
	}
	if at := r.at[tagRelation]; at >= 0 && out.filter.globs != nil && !out.filter.keepsFile(string(fields[at])) {
		out.filter.leftOut.add(fields[at])
		return nil
	}
	var tag mapping.Tag
	for role, value := range [roles]*uint32{
		tagTablespace: &tag.Tablespace, tagDatabase: &tag.Database, tagRelation: &tag.Relation,
		tagFork: &tag.Fork, roleKey: &tag.Block,
	} {
		if value != nil && r.at[role] >= 0 {
			if *value, err = r.labels.number(roleNames[role], fields[r.at[role]]); err != nil {
				return err
			}
		}
	}
	switch {
	case r.at[roleKey] >= 0:
	case r.at[roleOffset] >= 0:
		var size *[]byte
		if r.at[roleSize] >= 0 {
			size = &fields[r.at[roleSize]]
		}
		return addByteRange(out, tag.RelFile, fields[r.at[roleOffset]], size)
	case r.at[tagFork] >= 0:
		tag.Block, err = parseUint32("block", fields[r.at[tagBlock]])
	default:
		var block uint64
		block, err = parseNumber("block", fields[r.at[tagBlock]], math.MaxUint64)
		tag = wideTag(tag.RelFile, block)
	}
	if err != nil {
		return err
	}
	return out.add(tag)
}
