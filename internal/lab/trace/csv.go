package trace

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/bufmap/bufmap/mapping"
)

// claimCSV takes the header that has the named columns. If all are given by
// number it takes the first row, which leaves any header as a title.
func claimCSV(line []byte, o Options) claim {
	spec, err := parseColumns(o.Columns)
	if err != nil {
		return claim{}
	}
	names := spec.names()
	for separator, fields := range splits(line) {
		at, ok := spec.locate(fields)
		rows := csvRows{at: at, labels: labels{}}
		if !ok || len(names) == 0 && !rows.fits(fields) {
			continue
		}
		for _, name := range names {
			if err := checkUnique(fields, name); err != nil {
				return refuse(err)
			}
		}
		t := newTable(separator, fields, len(names) > 0)
		t.least = max(t.least, slices.Max(at[:])+1)
		c := t.claim(rows.add)
		if !c.header && !slices.ContainsFunc(fields, isInteger) {
			return c.warning("read as a row; if it is a header, give --columns a name from it")
		}
		return c
	}
	return claim{}
}

// csvRows reads rows by the roles of their fields.
type csvRows struct {
	at     [roles]int // each role's field, or -1
	labels labels
}

// fits reports whether a line has numbers where a row must.
func (r csvRows) fits(fields [][]byte) bool {
	return !slices.ContainsFunc([]int{r.at[tagBlock], r.at[roleOffset], r.at[roleSize]}, func(i int) bool {
		return i >= 0 && !isInteger(fields[i])
	})
}

func (r csvRows) add(fields [][]byte, in *input, out *tally) (err error) {
	if !slices.ContainsFunc(r.at[:], func(i int) bool { return i >= 0 && len(fields[i]) > 0 }) {
		in.warn("skipped a row in which every chosen column is empty")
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
		size := []byte("1")
		if r.at[roleSize] >= 0 {
			size = fields[r.at[roleSize]]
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

// labels numbers the names of hosts, files and keys.
type labels map[string]uint32

// firstLabel divides the numbers that stand for themselves, so that real OIDs
// hash as they would in PostgreSQL, from those given out to any other text.
const firstLabel = 1 << 31

// number returns a different number for each different text.
func (l labels) number(what string, text []byte) (uint32, error) {
	if len(text) == 0 {
		return 0, fmt.Errorf("the %s is empty", what)
	}
	// "007" is not the name "7".
	if digitsAt(text) == len(text) && (text[0] != '0' || len(text) == 1) {
		if n, err := strconv.ParseUint(string(text), 10, 31); err == nil {
			return uint32(n), nil
		}
	}
	n, seen := l[string(text)]
	if !seen {
		n = firstLabel + uint32(len(l))
		l[string(text)] = n
	}
	return n, nil
}
