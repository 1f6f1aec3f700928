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
	// Of those, the ones that are whole sectors long, and that start inside one.
	whole, inside int64
}

// caveat returns a warning about the unit, or "".
func (o offsets) caveat(sectorSize int64) string {
	switch {
	case sectorSize > 0 && o.requests == 0:
		return fmt.Sprintf("--%s has no effect, since it is for a table with a column of offsets", flagSectorSize)
	case sectorSize == 0 && o.whole == o.requests && 2*o.inside > o.requests:
		return fmt.Sprintf("the offsets were taken for bytes, but look like sectors: every size is a multiple of %d and most offsets are not; "+
			"say --%[2]s %[1]d, or --%[2]s 1 for bytes", smallestSector, flagSectorSize)
	}
	return ""
}

// addByteRange records every page that a row's request touches. Its offset is
// in sectors, if those have a size, and its size is in bytes.
func addByteRange(out *tally, file mapping.RelFile, offsetText, sizeText []byte) error {
	unit := uint64(cmp.Or(out.limits.SectorSize, 1))
	offset, err := parseNumber("offset", offsetText, math.MaxInt64/unit)
	if err != nil {
		return err
	}
	size, err := parseNumber("size", sizeText, math.MaxInt64)
	if err != nil {
		return err
	}
	out.offsets.requests++
	if size%smallestSector == 0 {
		out.offsets.whole++
	}
	if offset%smallestSector != 0 {
		out.offsets.inside++
	}
	first, count := out.pageSize.span(offset*unit, size)
	return out.addRun(file, first, count)
}
