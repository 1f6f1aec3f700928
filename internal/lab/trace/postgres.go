package trace

import (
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

func claimBufferCache(line []byte, _ Options) claim {
	for separator, fields := range splits(line) {
		if columns, ok := findTagColumns(fields); ok {
			t := newTable(separator, fields, true)
			id := findColumn(fields, "bufferid")
			// Between blanks, an unused buffer's nulls leave no trace.
			t.loneIDs = separator == blanks && id == 0
			return claimTagHeader(t, columns, bufferParser(id, columns))
		}
		if isBufferCacheRow(fields) {
			t := newTable(separator, fields, false)
			t.least = bufferCacheWidth
			return t.claim(bufferParser(0, bufferCacheColumns))
		}
	}
	return claim{}
}

func isBufferCacheRow(fields [][]byte) bool {
	if len(fields) < bufferCacheWidth || len(trimEmpty(fields)) > bufferCacheWidth || !isInteger(fields[0]) {
		return false
	}
	dirty := string(fields[bufferCacheIsDirty])
	return bufferCacheColumns.allNull(fields) ||
		(dirty == "t" || dirty == "f") && isInteger(fields[bufferCacheColumns[tagBlock]])
}

func claimBlockInfo(line []byte, o Options) claim {
	for separator, fields := range splits(line) {
		has := func(name string) bool { return findColumn(fields, name) >= 0 }
		columns, ok := findTagColumns(fields)
		if ok && (o.Format != "" || has("start_lsn") || has("end_lsn") || has("block_id") || has("record_type")) {
			t := newTable(separator, fields, true)
			before := fields[:slices.Max(columns[:])]
			if has("description") && findColumn(before, "description") < 0 && findColumn(before, "block_fpi_info") < 0 {
				t.allowUnquotedText()
			}
			return claimTagHeader(t, columns, columns.add)
		}
		if len(fields) >= blockInfoWidth && lsn.Match(fields[0]) && lsn.Match(fields[1]) {
			t := newTable(separator, fields, false)
			t.least = blockInfoWidth
			t.allowUnquotedText()
			return t.claim(blockInfoColumns.add)
		}
	}
	return claim{}
}

// allowUnquotedText lets rows have extra fields. Unaligned psql does not quote
// a description that holds the separator, which does no harm after the tag.
func (t *table) allowUnquotedText() { t.most = math.MaxInt }

// findTagColumns reports whether a header has enough columns to name a page.
func findTagColumns(header [][]byte) (c tagColumns, ok bool) {
	for part, name := range tagNames {
		c[part] = findColumn(header, name)
	}
	return c, c[tagRelation] >= 0 && c[tagBlock] >= 0
}

func claimTagHeader(t *table, columns tagColumns, parse rowParser) claim {
	var missing []string
	for part, name := range tagNames {
		if columns[part] < 0 {
			missing = append(missing, name)
		} else if err := checkUnique(t.header, name); err != nil {
			return refuse(err)
		}
	}
	c := t.claim(parse)
	if len(missing) > 0 {
		return c.warning("the header lacks " + strings.Join(missing, ", ") + ", so pages that differ only there count as one")
	}
	return c
}

func (c tagColumns) allNull(fields [][]byte) bool {
	return !slices.ContainsFunc(c[:], func(i int) bool { return i >= 0 && !isNull(fields[i]) })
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

func (c tagColumns) add(fields [][]byte, _ *input, out *tally) (err error) {
	var tag mapping.Tag
	for part, value := range [tagParts]*uint32{&tag.Tablespace, &tag.Database, &tag.Relation, &tag.Fork, &tag.Block} {
		switch {
		case c[part] < 0:
		case part == tagFork:
			*value, err = parseFork(fields[c[part]])
		default:
			*value, err = parseUint32(tagNames[part], fields[c[part]])
		}
		if err != nil {
			return err
		}
	}
	return out.add(tag)
}
