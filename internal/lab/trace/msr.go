package trace

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// msrWidth is the fields of a row: time, host, disk, type, offset, size and
// response time.
const msrWidth = 7

// msrColumns has the field that holds each value that is read.
type msrColumns struct{ host, disk, kind, offset, size int }

// claimMSR takes the published files, which have no header, and copies to
// which someone has added the column names of their README.
func claimMSR(line []byte, _ Options) claim {
	for separator, fields := range splits(line) {
		find := func(name string) int { return findColumn(fields, name) }
		named := msrColumns{find("Hostname"), find("DiskNumber"), find("Type"), find("Offset"), find("Size")}
		if !slices.Contains([]int{named.host, named.disk, named.kind, named.offset, named.size}, -1) {
			return newTable(separator, fields, true).claim(named.parser())
		}
		published := msrColumns{host: 1, disk: 2, kind: 3, offset: 4, size: 5}
		if len(trimEmpty(fields)) == msrWidth && isMSRKind(fields[published.kind]) {
			return newTable(separator, fields, false).claim(published.parser())
		}
	}
	return claim{}
}

func isMSRKind(field []byte) bool {
	return bytes.EqualFold(field, []byte("Read")) || bytes.EqualFold(field, []byte("Write"))
}

// parser makes each host a database and each of its disks a relation.
func (c msrColumns) parser() rowParser {
	hosts := labels{}
	return func(fields [][]byte, _ *input, out *tally) error {
		if !isMSRKind(fields[c.kind]) {
			return fmt.Errorf("type %s is not Read or Write", excerpt(fields[c.kind]))
		}
		host, err := hosts.number("host", fields[c.host])
		if err != nil {
			return err
		}
		disk, err := parseUint32("disk", fields[c.disk])
		if err != nil {
			return err
		}
		return addByteRange(out, mapping.RelFile{Database: host, Relation: disk}, fields[c.offset], fields[c.size])
	}
}

// addByteRange records every page that a request touches.
func addByteRange(out *tally, file mapping.RelFile, offsetText, sizeText []byte) error {
	offset, err := parseNumber("offset", offsetText, math.MaxInt64)
	if err != nil {
		return err
	}
	size, err := parseNumber("size", sizeText, math.MaxInt64)
	if err != nil {
		return err
	}
	pageSize := uint64(out.pageSize.bytes)
	first, count := offset/pageSize, uint64(0)
	if size > 0 {
		count = (offset+size-1)/pageSize - first + 1
	}
	return out.addRun(file, first, count)
}
