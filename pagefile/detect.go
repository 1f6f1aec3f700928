package pagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/bufmap/bufmap/internal/disk"
)

// These bound what Open reads of a file that has no record.
const (
	// maxDetectedPage is the largest page size that is tried without being given.
	maxDetectedPage = 1 << 20
	// maxZeros is how far from each end of the file a written page is looked for.
	maxZeros   = 16 << 20
	chunkBytes = 64 << 10
)

// A detector finds out from a file's contents what format it has.
type detector struct {
	file   *disk.File
	length int64
	buffer []byte
	err    error // of the first read that failed
}

// detectFormat returns the zero format if the contents prove none. A wrong checksum
// proves nothing, since the page may be damaged. Checksums come before the header,
// since a SQLite database may have been written with them.
func detectFormat(file *disk.File, length int64, givenSize int) (format, error) {
	d := detector{file: file, length: length}
	if size := d.checksummedSize(givenSize); size != 0 {
		return format{size, true, "their checksums"}, nil
	}
	if size := d.sqliteSize(); size != 0 {
		return format{size, false, "its SQLite header"}, d.err
	}
	return format{}, d.err
}

// read returns n bytes, which are good until the next read, or nil if it cannot.
func (d *detector) read(offset, n int64) []byte {
	if d.err != nil || offset < 0 || offset+n > d.length {
		return nil
	}
	d.buffer = slices.Grow(d.buffer[:0], int(n))[:n]
	if _, err := d.file.ReadAt(d.buffer, offset); errors.Is(err, io.EOF) {
		return nil // A writer has cut the file since.
	} else if err != nil {
		d.err = err
		return nil
	}
	return d.buffer
}

// checksummedSize returns a page size under which a checksum holds, or 0. It tries two
// pages at each end of the data, so that a damaged page hides nothing.
func (d *detector) checksummedSize(givenSize int) int {
	sizes := d.possibleSizes(int64(givenSize))
	for _, direction := range []int64{+1, -1} {
		offset, ok := d.firstNonzero(direction)
		for i := 0; ok && i < len(sizes); i++ {
			if number := offset / sizes[i]; d.checksumHolds(number, sizes[i]) || d.checksumHolds(number+direction, sizes[i]) {
				return int(sizes[i])
			}
		}
	}
	return 0
}

func (d *detector) checksumHolds(number, size int64) bool {
	page := d.read(number*size, size)
	return size > checksumSize && slices.ContainsFunc(page, nonzero) && verify(uint64(number), page) == nil
}

// possibleSizes returns the given size, and then the others that divide the file into
// whole pages, or that are a power of two: the file may have been cut.
func (d *detector) possibleSizes(given int64) []int64 {
	var sizes []int64
	for size := int64(1); size <= maxDetectedPage; size *= 2 {
		sizes = append(sizes, size)
	}
	for size := int64(1); size <= maxDetectedPage && size*size <= d.length; size++ {
		if d.length%size == 0 {
			sizes = append(sizes, size, d.length/size)
		}
	}
	slices.Sort(sizes)
	sizes = slices.DeleteFunc(slices.Compact(sizes), func(size int64) bool { return size > maxDetectedPage })
	if given != 0 {
		sizes = slices.Insert(sizes, 0, given)
	}
	return sizes
}

// firstNonzero returns the offset of the first byte that is not zero, from the start of
// the file if direction is +1, or from its end if it is -1.
func (d *detector) firstNonzero(direction int64) (offset int64, ok bool) {
	for skipped := int64(0); skipped < min(d.length, maxZeros); skipped += chunkBytes {
		n := min(chunkBytes, d.length-skipped)
		if direction > 0 {
			if i := slices.IndexFunc(d.read(skipped, n), nonzero); i >= 0 {
				return skipped + int64(i), true
			}
			continue
		}
		start := d.length - skipped - n
		if data := bytes.TrimRight(d.read(start, n), "\x00"); len(data) > 0 {
			return start + int64(len(data)) - 1, true
		}
	}
	return 0, false
}

// sqliteSize returns the page size in a SQLite database's header, or 0.
func (d *detector) sqliteSize() int {
	const (
		magic   = "SQLite format 3\x00"
		minSize = 512
		maxSize = 65536 // stored as 1
	)
	field, ok := bytes.CutPrefix(d.read(0, int64(len(magic))+2), []byte(magic))
	if !ok {
		return 0
	}
	switch size := binary.BigEndian.Uint16(field); {
	case size == 1:
		return maxSize
	case size >= minSize && bits.OnesCount16(size) == 1:
		return int(size)
	}
	return 0
}
