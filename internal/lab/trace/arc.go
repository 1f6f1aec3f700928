package trace

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// An ARC line is a first block, a count of blocks, a field that the format
// leaves unused and a request number.
const arcFields = 4

func matchARC(line []byte, o Options) match {
	fields := bytes.FieldsFunc(line, isFiller)
	if len(fields) != arcFields || isComment(line) {
		return match{}
	}
	if o.Format != "" {
		fields = fields[:2]
	}
	if slices.ContainsFunc(fields, func(f []byte) bool { return !isInteger(f) }) {
		return match{}
	}
	return match{parse: parseARC}
}

// checkSurelyARC refuses to guess when four numbers could as well be a row of
// some other table: they are separated as in CSV, stand under a header, or do
// not go on as ARC lines do.
func checkSurelyARC(in *input, above []byte) error {
	next := in.ahead()
	if bytes.ContainsAny(in.line, ",;") || len(bytes.FieldsFunc(above, isFiller)) == arcFields || !resemblesARC(in.line, next) {
		return fmt.Errorf("%s could be an ARC line or a row of another table; say --format arc, or name the page's column, as in --columns block=2", excerpt(in.line))
	}
	return nil
}

// resemblesARC judges the first lines. In the published files the third field
// is 0, and the fourth is 0 or counts up. Other tables of four numbers, such as
// LRB's time, id, size and feature, mostly start with a time.
func resemblesARC(first []byte, next [][]byte) bool {
	var columns [arcFields][]uint64
	for _, line := range append([][]byte{first}, next...) {
		if fields := bytes.FieldsFunc(line, isFiller); len(fields) == arcFields {
			for i, field := range fields {
				n, _ := parseNumber("", field, math.MaxUint64) // The parser reports a bad one.
				columns[i] = append(columns[i], n)
			}
		}
	}
	starts, unused, requests := columns[0], columns[2], columns[3]
	timed := slices.IsSorted(starts) && starts[0] < slices.Max(starts)
	counted := slices.IsSorted(requests) && len(slices.Compact(slices.Clone(requests))) == len(requests)
	if slices.Max(unused) > 0 {
		return counted && !slices.IsSorted(starts)
	}
	return counted || slices.Max(requests) == 0 || !timed
}

func parseARC(in *input, out *tally) error {
	out.useIDs()
	var fields [][]byte
	return in.each(func(line []byte) error {
		if isComment(line) {
			in.warn(skippedComment)
			return nil
		}
		fields = slices.AppendSeq(fields[:0], bytes.FieldsFuncSeq(line, isFiller))
		if len(fields) != arcFields {
			return fmt.Errorf("an ARC line has %d fields, and %s has %d", arcFields, excerpt(line), len(fields))
		}
		start, err := parseNumber("first block", fields[0], math.MaxUint64)
		if err != nil {
			return err
		}
		count, err := parseNumber("block count", fields[1], math.MaxUint64)
		if err != nil {
			return err
		}
		return out.addRun(Read, mapping.RelFile{}, start, count)
	})
}
