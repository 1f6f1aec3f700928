package trace

import (
	"bytes"
	"fmt"
	"slices"
)

// A row of SELECT * FROM pg_get_wal_records_info starts with three LSNs and has
// the resource manager's name in its fifth field. It ends with block_ref, which
// holds references as pg_waldump --bkp-details prints them, with spaces between.
const (
	recordsWidth   = 11
	recordsManager = 4
	recordsColumn  = "block_ref"
)

func matchRecordsInfo(line []byte, o Options) match {
	for d, fields := range splits(line) {
		at := findColumn(fields, recordsColumn)
		switch {
		case at >= 0 && (d.separator != blanks || len(fields) == 1 || findColumn(fields, "start_lsn") >= 0):
			if err := checkUnique(fields, recordsColumn); err != nil {
				return refuse(err)
			}
			return matchRecordRows(newTable(d, fields, true), at, len(trimEmpty(fields)))
		case isRecordRow(fields):
			return matchRecordRows(newTable(d, fields, false), recordsWidth-1, recordsWidth)
		}
	}
	// The column alone. A line that pg_waldump could have printed is left to that
	// format, which reads the column the same.
	text := bytes.TrimFunc(line, surroundsID)
	likeWaldump := hasPrefix(bytes.TrimSpace(line), walReference) &&
		bytes.Count(text, []byte(" "+walReference)) == bytes.Count(text, []byte(", "+walReference))
	if hasPrefix(text, walReference+" #") && (o.Format != "" || !likeWaldump) {
		return match{parse: parseBlockRefColumn}
	}
	return match{}
}

// isRecordRow tells a record from a row of pg_get_wal_block_info, which has a
// number in place of the manager.
func isRecordRow(fields [][]byte) bool {
	return len(fields) > recordsManager && lsn.Match(fields[0]) && lsn.Match(fields[1]) &&
		len(fields[recordsManager]) > 0 && digitsAt(fields[recordsManager]) == 0
}

// matchRecordRows reads the field at, in rows of the given width.
func matchRecordRows(t *table, at, width int) match {
	if slices.IndexFunc(t.header, func(name []byte) bool { return len(name) > 0 }) == at && at == width-1 {
		return match{header: true, parse: parseBlockRefColumn}
	}
	if at < width-1 {
		return t.match(func(fields [][]byte, _ *input, out *tally) error { return addBlockRefs(fields[at], out) })
	}
	// Unaligned psql quotes nothing, so a description or a name in it can give a
	// row more fields or more lines, and between blanks a null leaves no field.
	// The last column can be found all the same.
	t.least = 1
	t.allowUnquotedText()
	inName := false
	return t.match(func(fields [][]byte, in *input, out *tally) error {
		isShort := len(fields) < width && t.separator != blanks
		if slices.ContainsFunc(fields, namesUserRecord) || inName && (isShort || t.separator == blanks && !lsn.Match(fields[0])) {
			inName = true
			return nil
		}
		inName = false
		switch {
		case isShort:
			return fmt.Errorf("the table has %d fields, and %s has %d", width, excerpt(in.line), len(fields))
		case t.separator != blanks:
			fields = fields[at:]
		}
		return addBlockRefs(bytes.Join(trimEmpty(fields), []byte(" ")), out)
	})
}

// namesUserRecord is quotesUser for a field that has a record's manager or type.
func namesUserRecord(field []byte) bool {
	switch string(field) {
	case "RESTORE_POINT", "LogicalMessage", "PREPARE", "Tablespace":
		return true
	}
	return false
}

// parseBlockRefColumn reads SELECT block_ref, with or without its header.
func parseBlockRefColumn(in *input, out *tally) error {
	return in.each(func(line []byte) error {
		switch text := bytes.TrimFunc(line, surroundsID); {
		case hasPrefix(text, walReference):
			return addBlockRefs(text, out)
		case bytes.EqualFold(text, []byte(recordsColumn)), isNull(text), isRule(line), isRowCount(line), skipsAside(in):
			return nil
		}
		return fmt.Errorf("%s is not a block_ref, which is null or starts with %q", excerpt(line), walReference)
	})
}
