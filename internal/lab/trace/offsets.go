package trace

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/bufmap/bufmap/mapping"
)

// smallestSector divides the offset and the size of any request to a disk.
const smallestSector = 512

// offsets watches a table's byte ranges for signs that their unit is wrong. In bytes, a
// request to a disk has an offset and a size that are multiples of 512.
type offsets struct {
	requests, unalignedOffsets int64
	// Of the requests that have a size, some are no whole sectors long, and some could be
	// counting sectors.
	sized, unalignedSizes, sectorCounts int64
}

// addSize notes a request's size.
func (o *offsets) addSize(size uint64) {
	const (
		perBlock = 8       // sectors in a file system's block of 4 kB
		most     = 1 << 16 // sectors in one request
	)
	o.sized++
	if size%smallestSector != 0 {
		o.unalignedSizes++
	}
	if size < smallestSector || size%perBlock == 0 && size <= most {
		o.sectorCounts++
	}
}

// sectorColumn matches a --columns whose offset is named as a sector's number is.
var sectorColumn = regexp.MustCompile(`(?i)offset *=[^,]*(lb[an]|sector)`)

// caveat returns a warning about the unit, or "".
func (o offsets) caveat(given Options) string {
	const (
		oneIn   = 10 // So many odd sizes are no accident.
		inBytes = "; for bytes, say --" + flagSectorSize + " 1"
	)
	oddSizes, oddOffsets := given.SizeUnit == 0 && oneIn*o.unalignedSizes > o.sized, 2*o.unalignedOffsets > o.requests
	// Only a table of --columns can have any unit: MSR's sizes are bytes by definition.
	mayCountSectors := given.Columns != "" && oneIn*(o.sized-o.sectorCounts) < o.sized
	evidence := fmt.Sprintf("%d of %d sizes are no multiple of %d", o.unalignedSizes, o.sized, smallestSector)
	switch {
	case given.SectorSize > 1 && oddSizes:
		return fmt.Sprintf("the sizes were taken for bytes, but look like sectors too: %s; say --%[2]s %[3]d, or --%[2]s 1 for bytes",
			evidence, flagSizeUnit, given.SectorSize)
	case given.SectorSize > 0:
	case oddSizes && mayCountSectors && (oddOffsets || 2*o.unalignedSizes > o.sized):
		return fmt.Sprintf("the offsets and sizes were taken for bytes, but look like sectors: %s; "+
			"say --%[2]s %[4]d if the offsets are, and --%[3]s %[4]d if the sizes are"+inBytes, evidence, flagSectorSize, flagSizeUnit, smallestSector)
	case oddOffsets && (o.sized > 0 && o.unalignedSizes == 0 || sectorColumn.MatchString(given.Columns)):
		return fmt.Sprintf("the offsets were taken for bytes, but look like sectors: most are no multiple of %d; say --%s %[1]d"+inBytes,
			smallestSector, flagSectorSize)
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
		out.offsets.addSize(size)
	}
	out.offsets.requests++
	if offset%smallestSector != 0 {
		out.offsets.unalignedOffsets++
	}
	first, count := out.pageSize.span(offset*unit, size)
	return out.addRun(Read, file, first, count)
}
