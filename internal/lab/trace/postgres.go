package trace

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/mapping"
)

const postgresStarts = "a header that has relfilenode and relblocknumber, or a row of SELECT *"

// The parts of a tag, as indexes into a tagColumns.
const (
	tagTablespace = iota
	tagDatabase
	tagRelation
	tagFork
	tagBlock
	tagParts
)

// plainTagNames are the parts as the command calls them.
var plainTagNames = [tagParts]string(roleNames[:tagParts])

// tagNames are the same in pg_buffercache and in pg_get_wal_block_info.
var tagNames = [tagParts]string{"reltablespace", "reldatabase", "relfilenode", "relforknumber", "relblocknumber"}

// tagColumns has the field that holds each part of a tag, or -1.
type tagColumns [tagParts]int

// The rows of SELECT *, for output without a header.
const (
	bufferCacheWidth   = 9
	bufferCacheIsDirty = 6
	blockInfoWidth     = 20
)

var (
	bufferCacheColumns = tagColumns{2, 3, 1, 4, 5}
	blockInfoColumns   = tagColumns{4, 5, 6, 7, 8}

	lsn = regexp.MustCompile(`^[0-9A-F]{1,8}/[0-9A-F]{1,8}$`)
)

func matchBufferCache(line []byte, _ Options) match {
	for d, fields := range splits(line) {
		if columns, ok := findTagColumns(fields, tagNames); ok {
			t := newTable(d, fields, true)
			id := findColumn(fields, "bufferid")
			// Where blanks separate the fields, an unused buffer's nulls make no field.
			t.loneIDs = d.separator == blanks && id == 0
			return matchTagHeader(t, columns, bufferParser(id, columns))
		}
		if isBufferCacheRow(fields) {
			t := newTable(d, fields, false)
			t.least, t.loneIDs = bufferCacheWidth, d.separator == blanks
			return t.match(bufferParser(0, bufferCacheColumns))
		}
	}
	return match{}
}

func isBufferCacheRow(fields [][]byte) bool {
	if len(fields) < bufferCacheWidth || len(trimEmpty(fields)) > bufferCacheWidth || !isInteger(fields[0]) {
		return false
	}
	dirty := string(fields[bufferCacheIsDirty])
	return bufferCacheColumns.allNull(fields) ||
		(dirty == "t" || dirty == "f") && isInteger(fields[bufferCacheColumns[tagBlock]])
}

func matchBlockInfo(line []byte, o Options) match {
	for d, fields := range splits(line) {
		has := func(name string) bool { return findColumn(fields, name) >= 0 }
		columns, ok := findTagColumns(fields, tagNames)
		if ok && (o.Format != "" || has("start_lsn") || has("end_lsn") || has("block_id") || has("record_type")) {
			t := newTable(d, fields, true)
			before := fields[:slices.Max(columns[:])]
			if has("description") && findColumn(before, "description") < 0 && findColumn(before, "block_fpi_info") < 0 {
				t.allowUnquotedText()
			}
			return matchTagHeader(t, columns, columns.add)
		}
		if len(fields) >= blockInfoWidth && lsn.Match(fields[0]) && lsn.Match(fields[1]) {
			t := newTable(d, fields, false)
			t.least = blockInfoWidth
			t.allowUnquotedText()
			return t.match(blockInfoColumns.add)
		}
	}
	return match{}
}

// allowUnquotedText lets rows have extra fields. Unaligned psql does not quote
// a description that holds the separator, which does no harm after the tag.
func (t *table) allowUnquotedText() { t.most = math.MaxInt }

// findTagColumns reports whether a header has enough columns to name a page.
func findTagColumns(header [][]byte, names [tagParts]string) (c tagColumns, ok bool) {
	for part, name := range names {
		c[part] = findColumn(header, name)
	}
	return c, c[tagRelation] >= 0 && c[tagBlock] >= 0
}

func matchTagHeader(t *table, columns tagColumns, parse rowParser) match {
	var missing []string
	for part, name := range tagNames {
		if columns[part] < 0 {
			missing = append(missing, name)
		} else if err := checkUnique(t.header, name); err != nil {
			return refuse(err)
		}
	}
	m := t.match(parse)
	if len(missing) > 0 {
		return m.warning("the header lacks " + strings.Join(missing, ", ") + ", so pages that differ only there count as one")
	}
	return m
}

// allNull is true if the tag's fields are nulls. \pset null can make that any
// text, so one that has no digit and fills them all will do.
func (c tagColumns) allNull(fields [][]byte) bool {
	marker := fields[c[tagBlock]]
	if bytes.ContainsAny(marker, "0123456789") {
		return false
	}
	return !slices.ContainsFunc(c[:], func(i int) bool { return i >= 0 && !isNull(fields[i]) && !bytes.Equal(fields[i], marker) })
}

// bufferParser passes over the row of a buffer that holds no page. It checks
// the field id, unless that is -1, lest a row of totals be taken for a buffer.
func bufferParser(id int, c tagColumns) rowParser {
	return func(fields [][]byte, in *input, out *tally) error {
		if c.allNull(fields) {
			return nil
		}
		if id >= 0 {
			if _, err := parseUint32("bufferid", fields[id]); err != nil {
				return err
			}
		}
		return c.add(fields, in, out)
	}
}

func (c tagColumns) add(fields [][]byte, _ *input, out *tally) error {
	tag, err := c.parse(fields, &tagNames)
	if err != nil {
		return err
	}
	return out.add(tag)
}

// parse calls the fields by the given names in an error.
func (c tagColumns) parse(fields [][]byte, names *[tagParts]string) (_ mapping.Tag, err error) {
	var v [tagParts]uint32
	for part, i := range c {
		switch {
		case i < 0:
		case part == tagFork:
			v[part], err = parseFork(fields[i])
		default:
			v[part], err = parseUint32(names[part], fields[i])
		}
		if err != nil {
			return mapping.Tag{}, err
		}
	}
	file := mapping.RelFile{Tablespace: v[tagTablespace], Database: v[tagDatabase], Relation: v[tagRelation]}
	return mapping.Tag{RelFile: file, Fork: v[tagFork], Block: v[tagBlock]}, nil
}
