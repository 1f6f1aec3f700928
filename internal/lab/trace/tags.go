package trace

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// newBlock is P_NEW. Before version 16 PostgreSQL reads this block to extend a
// relation.
const newBlock = math.MaxUint32

// The tablespaces of every cluster: pg_default and pg_global.
const (
	defaultTablespace = 1663
	globalTablespace  = 1664
)

// bufferColumns are those of pg_buffercache that are no part of a tag.
var bufferColumns = []string{"bufferid", "isdirty", "usagecount", "pinning_backends"}

// matchTags takes a table that has all five parts of a tag.
func matchTags(line []byte, o Options) match {
	for d, fields := range splits(line) {
		has := func(name string) bool { return findColumn(fields, name) >= 0 }
		for _, names := range []*[tagParts]string{&plainTagNames, &tagNames} {
			columns, _ := findTagColumns(fields, *names)
			if slices.Min(columns[:]) < 0 || o.Format == "" && slices.ContainsFunc(bufferColumns, has) {
				continue
			}
			for _, name := range names {
				if err := checkUnique(fields, name); err != nil {
					return refuse(err)
				}
			}
			rows := tagRows{table: newTable(d, fields, true), columns: columns, names: names, pid: findColumn(fields, "pid")}
			m := rows.match()
			if names == &tagNames && o.Format == "" && rows.pid < 0 {
				// So far it could be five columns of the view.
				return m.after(func(_ *input, out *tally) { out.format = formatBufferCache })
			}
			return m
		}
		if isTagRow(fields, o) {
			rows := tagRows{table: newTable(d, fields, false), columns: tagColumns{0, 1, 2, 3, 4}, names: &plainTagNames, pid: -1}
			return rows.match()
		}
	}
	return match{}
}

// isTagRow knows the probe's output without a header by its tablespace.
func isTagRow(fields [][]byte, o Options) bool {
	if len(trimEmpty(fields)) != tagParts {
		return false
	}
	tag, err := tagColumns{0, 1, 2, 3, 4}.parse(fields, &plainTagNames)
	return err == nil && (o.Format != "" || tag.Tablespace == defaultTablespace || tag.Tablespace == globalTablespace)
}

// tagRows reads a sequence of tags. While the tally's format is still
// pg_buffercache it also looks for a sign that they are no snapshot.
type tagRows struct {
	table    *table
	columns  tagColumns
	names    *[tagParts]string
	pid      int // the field, or -1
	extended uint32
}

func (r *tagRows) match() match {
	r.table.passes = func(in *input, out *tally) bool {
		if !isFromGDB(in.line) {
			return false
		}
		out.format = formatTags
		return true
	}
	return r.table.match(r.add)
}

func (r *tagRows) add(fields [][]byte, _ *input, out *tally) error {
	if r.columns.allNull(fields) {
		return nil
	}
	tag, err := r.columns.parse(fields, r.names)
	if err != nil {
		return err
	}
	if r.pid >= 0 {
		pid, err := parseNumber("pid", fields[r.pid], math.MaxUint64)
		if err != nil {
			return err
		}
		out.setProcess(pid)
	}
	if tag.Block == newBlock {
		// The page's real number is not told, so it gets one that no other has.
		tag.Block -= r.extended
		r.extended++
		out.format = formatTags
		return out.addAs(Create, tag)
	}
	err = out.add(tag)
	// The view takes no lock on the whole pool, so it can show a page twice, but seldom.
	const seldom = 1000
	if repeats := out.references - out.pages; repeats*seldom > out.references && r.table.results == 0 {
		out.format = formatTags
	}
	return err
}

// fromGDB matches what gdb says as it attaches, stops and leaves.
var fromGDB = regexp.MustCompile(`^(` + strings.Join([]string{
	`\[(Inferior|Thread|New|Switching|Attaching|Detaching|Current)\b`,
	`0x[0-9a-f]+ in |#\d+ +\w|\w+ \(.*\) at \S+:\d+$|\d+\t.*[a-z]{2}.*\W`, // a frame, or a line of source
	`(Temporary b|B)reakpoint \d|Dprintf \d|Catchpoint \d|Thread \d`,
	`Program (received|terminated|exited)|The program |Starting program|Continuing\.|Run till`,
	`(Attach(ing|ed)|Detaching|Reading symbols|Using host|Download(ing)?|Missing separate|Python Exception) `,
	`\(No debugging symbols|\(gdb\)|warning: |Quit|Signal +Stop|SIG\w+ +(Yes|No)`,
	`Type commands|End with a line|A debugging session|\tInferior \d|process \d+ is executing`,
}, "|") + `)`)

func isFromGDB(line []byte) bool {
	// Most lines are rows, and are spared the search.
	if n := digitsAt(line); n > 0 && (n == len(line) || line[n] != 'x' && line[n] != '\t' || digitsAt(line[n+1:]) > 0 && line[n] == '\t') {
		return false
	}
	return fromGDB.Match(line)
}
