package trace

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// msrWidth is the fields of a row: time, host, disk, type, offset, size and
// response time.
const msrWidth = 7

// msrColumns has the field that holds each value that is read.
type msrColumns struct{ host, disk, kind, offset, size int }

// matchMSR takes the published files, which have no header, and copies to
// which someone has added the column names of their README.
func matchMSR(line []byte, _ Options) match {
	for d, fields := range splits(line) {
		find := func(name string) int { return findColumn(fields, name) }
		named := msrColumns{find("Hostname"), find("DiskNumber"), find("Type"), find("Offset"), find("Size")}
		if !slices.Contains([]int{named.host, named.disk, named.kind, named.offset, named.size}, -1) {
			return newTable(d, fields, true).match(named.parser())
		}
		published := msrColumns{host: 1, disk: 2, kind: 3, offset: 4, size: 5}
		if len(trimEmpty(fields)) == msrWidth && isMSRKind(fields[published.kind]) {
			return newTable(d, fields, false).match(published.parser())
		}
	}
	return match{}
}

func isMSRKind(field []byte) bool {
	return bytes.EqualFold(field, []byte("Read")) || bytes.EqualFold(field, []byte("Write"))
}

// parser makes each host a database and each of its disks a relation.
func (c msrColumns) parser() rowParser {
	hosts := new(labels)
	name := func(file mapping.RelFile) string {
		return fmt.Sprintf("%s/%d", hosts.text(file.Database), file.Relation)
	}
	return func(fields [][]byte, _ *input, out *tally) error {
		out.legend.name = name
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
		return addByteRange(out, mapping.RelFile{Database: host, Relation: disk}, fields[c.offset], &fields[c.size])
	}
}
