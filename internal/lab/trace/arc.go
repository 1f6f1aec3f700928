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

func claimARC(line []byte, o Options) claim {
	fields := bytes.FieldsFunc(line, isFiller)
	if len(fields) != arcFields {
		return claim{}
	}
	if o.Format != "" {
		fields = fields[:2]
	}
	if slices.ContainsFunc(fields, func(f []byte) bool { return !isInteger(f) }) {
		return claim{}
	}
	return claim{parse: parseARC}
}

// checkSurelyARC refuses to guess when four numbers could as well be a row of
// some other table: they are separated as in CSV, or stand under a header.
func checkSurelyARC(line, above []byte) error {
	if bytes.ContainsAny(line, ",;") || len(bytes.FieldsFunc(above, isFiller)) == arcFields {
		return fmt.Errorf("%s could be an ARC line or a row of another table; say --format arc, or name the page's column, as in --columns block=2", excerpt(line))
	}
	return nil
}

func parseARC(in *input, out *tally) error {
	out.useIDs()
	var fields [][]byte
	return in.each(func(line []byte) error {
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
		return out.addRun(mapping.RelFile{}, start, count)
	})
}
