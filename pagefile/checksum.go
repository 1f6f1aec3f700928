package pagefile

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
)

const checksumSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum is the CRC-32C of the page's number, as eight little-endian bytes, and
// then of all but the page's last four. It is part of the format.
func checksum(number uint64, page []byte) uint32 {
	// The number goes in by table, since a slice given to crc32 is moved to the heap.
	crc := ^uint32(0)
	for range 8 {
		crc, number = castagnoli[byte(crc)^byte(number)]^crc>>8, number>>8
	}
	return crc32.Update(^crc, castagnoli, page[:len(page)-checksumSize])
}

func putChecksum(number uint64, page []byte) {
	binary.LittleEndian.PutUint32(page[len(page)-checksumSize:], checksum(number, page))
}

func nonzero(b byte) bool { return b != 0 }

func verify(number uint64, page []byte) error {
	stored, computed := binary.LittleEndian.Uint32(page[len(page)-checksumSize:]), checksum(number, page)
	if stored == computed || !slices.ContainsFunc(page, nonzero) {
		return nil
	}
	return fmt.Errorf("%w: page %d holds %08x, and its bytes give %08x; it is damaged, torn or misplaced, "+
		"or was written without Checksums or with another PageSize", ErrChecksum, number, stored, computed)
}
