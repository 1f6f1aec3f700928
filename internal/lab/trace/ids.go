package trace

import (
	"bytes"
	"math"

	"github.com/bufmap/bufmap/mapping"
)

// idsMarker stands alone on a line of some LIRS traces, and is no reference.
const idsMarker = "*"

func surroundsID(c rune) bool { return isFiller(c) || isBorder(c) }

func matchIDs(line []byte, _ Options) match {
	if id := bytes.TrimFunc(line, surroundsID); isInteger(id) || string(id) == idsMarker {
		return match{parse: parseIDs}
	}
	return match{}
}

func parseIDs(in *input, out *tally) error {
	out.useIDs()
	return in.each(func(line []byte) error {
		text := bytes.TrimFunc(line, surroundsID)
		if string(text) == idsMarker || isRowCount(text) {
			return nil
		}
		id, err := parseNumber("id", text, math.MaxUint64)
		switch {
		case err == nil:
			return out.add(wideTag(mapping.RelFile{}, id))
		case isRule(line), skipsAside(in):
			return nil
		}
		return err
	})
}
