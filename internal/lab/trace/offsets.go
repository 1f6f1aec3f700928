package trace

import (
	"cmp"
	"fmt"
	"math"

	"github.com/bufmap/bufmap/mapping"
)

// smallestSector divides the offset and the size of any request to a disk.
const smallestSector = 512

// offsets watches a table's byte ranges for signs that their unit is wrong.
type offsets struct {
	requests int64
	// Of those, the ones that have a size, that are whole sectors long, and that start inside one.
	sized, whole, inside int64
}

// caveat returns a warning about the unit, or "".
func (o offsets) caveat(given Options) string {
	const oddOneIn = 10
	switch {
	case given.SectorSize > 1 && given.SizeUnit == 0 && oddOneIn*(o.sized-o.whole) > o.sized:
		return fmt.Sprintf("the sizes were taken for bytes, but look like sectors too: %d of %d are no multiple of %d; "+
			"say --%[4]s %[5]d, or --%[4]s 1 for bytes", o.sized-o.whole, o.sized, smallestSector, flagSizeUnit, given.SectorSize)
	case given.SectorSize == 0 && o.whole == o.requests && 2*o.inside > o.requests:
		return fmt.Sprintf("the offsets were taken for bytes, but look like sectors: every size is a multiple of %d and most offsets are not; "+
			"say --%[2]s %[1]d, or --%[2]s 1 for bytes", smallestSector, flagSectorSize)
	}
	return ""
}

// addByteRange records every page that a row's request touches. Its offset and
// its size are in the units that the options give. With a nil size it is one byte.
func addByteRange(out *tally, file mapping.RelFile, offsetText []byte, sizeText *[]byte) error {
	unit := uint64(cmp.Or(out.limits.SectorSize, 1))
	offset, err := parseNumber("offset", offsetText, math.MaxInt64/unit)
	if err != nil {
		return err
	}
	size := uint64(1)
	if sizeText != nil {
		sizeUnit := uint64(cmp.Or(out.limits.SizeUnit, 1))
		if size, err = parseNumber("size", *sizeText, math.MaxInt64/sizeUnit); err != nil {
			return err
		}
		size *= sizeUnit
		out.offsets.sized++
	}
	out.offsets.requests++
	if size%smallestSector == 0 {
		out.offsets.whole++
	}
	if offset%smallestSector != 0 {
		out.offsets.inside++
	}
	first, count := out.pageSize.span(offset*unit, size)
	return out.addRun(Read, file, first, count)
}
