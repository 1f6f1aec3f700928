package trace

import (
	"bytes"
	"math"

	"github.com/bufmap/bufmap/mapping"
)

// idsMarker stands alone on a line of some LIRS traces, and is no reference.
const idsMarker = "*"

func claimIDs(line []byte, _ Options) claim {
	if id := bytes.TrimFunc(line, isFiller); isInteger(id) || string(id) == idsMarker {
		return claim{parse: parseIDs}
	}
	return claim{}
}

func parseIDs(in *input, out *tally) error {
	out.useIDs()
	return in.each(func(line []byte) error {
		text := bytes.TrimFunc(line, isFiller)
		if string(text) == idsMarker || isRowCount(text) {
			return nil
		}
		id, err := parseNumber("id", text, math.MaxUint64)
		if err != nil {
			return err
		}
		return out.add(wideTag(mapping.RelFile{}, id))
	})
}
