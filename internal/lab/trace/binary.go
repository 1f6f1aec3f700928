package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"unicode/utf8"
)

// otherArchives are the containers that get advice instead of being read.
var otherArchives = []struct {
	what   string
	offset int
	magic  string
}{
	{"a tar archive", 257, "ustar"},
	{"a zip archive or a workbook", 0, "PK\x03\x04"},
	{"an lz4 archive", 0, "\x04\x22\x4d\x18"},
	{"a 7z archive", 0, "7z\xbc\xaf\x27\x1c"},
	{"a gzip archive inside another", 0, gzipMagic},
	{"a zstd archive inside another", 0, zstdMagic},
	{"an xz archive inside another", 0, xzMagic},
	{"a bzip2 archive inside another", 4, "1AY&SY"},
}

// checkBinary returns nil if the input is to be read as oracleGeneral, and
// otherwise says what it is instead.
func checkBinary(in *input, allowed []format) error {
	start, err := in.r.Peek(headSize)
	if err != nil && !isEnd(err) {
		return err
	}
	if isWALSegment(start) {
		return fmt.Errorf("this is a binary WAL segment; print it as text and read that: pg_waldump %s > wal.txt", segmentArgument(in.name))
	}
	if allowed[0].Name == formatOracle {
		if !in.binary && len(start) > 0 && utf8.Valid(start) {
			return errors.New("this is text, and oracleGeneral is binary; leave out --format")
		}
		in.binary = true
		return nil
	}
	if what := otherArchive(start); what != "" {
		return fmt.Errorf("this is %s; unpack the trace first, or save it as CSV (only gzip, zstd, xz and bzip2 are read directly)", what)
	}
	switch {
	case len(allowed) == 1:
		return fmt.Errorf("this is binary data, and format %s is text", allowed[0].Name)
	case !resemblesOracle(start):
		return errors.New("this is binary data of no known format; if it holds oracleGeneral records, say --format oracleGeneral")
	}
	return nil
}

func otherArchive(start []byte) string {
	for _, a := range otherArchives {
		if len(start) > a.offset && hasPrefix(start[a.offset:], a.magic) {
			return a.what
		}
	}
	return ""
}

// isWALSegment looks for the long page header that opens a segment: a magic
// number that rises with each release, a flag, and two sizes.
func isWALSegment(start []byte) bool {
	const headerSize, longHeaderFlag = 40, 2
	if len(start) < headerSize {
		return false
	}
	le := binary.LittleEndian
	magic, flags := le.Uint16(start), le.Uint16(start[2:])
	segmentSize, pageSize := le.Uint32(start[32:]), le.Uint32(start[36:])
	return magic>>12 == 0xD && flags&longHeaderFlag != 0 && flags < 1<<8 &&
		bits.OnesCount32(segmentSize) == 1 && segmentSize >= 1<<20 && bits.OnesCount32(pageSize) == 1
}

// segmentPath matches a path that pg_waldump accepts and a shell leaves alone.
var segmentPath = regexp.MustCompile(`^([\w./:-]*/)?[0-9A-F]{24}$`)

func segmentArgument(name string) string {
	if segmentPath.MatchString(name) {
		return name
	}
	return "SEGMENT"
}
