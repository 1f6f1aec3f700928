package trace

import (
	"bytes"
	"errors"
	"slices"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/reflog"
	"github.com/bufmap/bufmap/mapping"
)

var recordedKinds = [...]Kind{
	reflog.Get: Read, reflog.Create: Create, reflog.RingGet: RingRead, reflog.RingCreate: RingCreate,
	reflog.Prefetch: Prefetch, reflog.Drop: Drop,
}

func matchRecording(line []byte, _ Options) match {
	line = bytes.TrimSpace(line)
	if !hasPrefix(line, reflog.Magic+" ") {
		return match{}
	}
	header, err := reflog.ParseHeader(string(line))
	if err != nil {
		return refuse(err)
	}
	r := &recording{Header: header, files: map[key.Words]mapping.RelFile{}}
	return match{header: true, parse: r.parse}
}

// A recording is what Pool.Record wrote. A key that is no Tag is taken as a
// block, its last number, in the relation that the numbers before it name.
type recording struct {
	reflog.Header
	files   map[key.Words]mapping.RelFile // by the numbers before the last
	leading [][]uint64                    // those numbers, by Relation
}

func (r *recording) parse(in *input, out *tally) error {
	out.pageSize.learn(int64(r.PageSize))
	if !r.IsTag {
		out.legend = legend{name: r.relationName, words: r.words}
	}
	var values []uint64
	return in.each(func(line []byte) (err error) {
		if line = bytes.TrimSpace(line); hasPrefix(line, reflog.Magic) {
			return r.checkHeader(line)
		}
		var op reflog.Op
		if op, values, err = r.ParseLine(values[:0], line); err != nil {
			return err
		}
		return out.addAs(recordedKinds[op], r.tag(values))
	})
}

// checkHeader lets recordings of one pool be joined end to end.
func (r *recording) checkHeader(line []byte) error {
	header, err := reflog.ParseHeader(string(line))
	if err == nil && header.String() != r.String() {
		return errors.New("a recording of another page size or key starts here; inspect each by itself")
	}
	return err
}

func (r *recording) tag(v []uint64) mapping.Tag {
	if r.IsTag {
		file := mapping.RelFile{Tablespace: uint32(v[tagTablespace]), Database: uint32(v[tagDatabase]), Relation: uint32(v[tagRelation])}
		return mapping.Tag{RelFile: file, Fork: uint32(v[tagFork]), Block: uint32(v[tagBlock])}
	}
	last := len(v) - 1
	words := key.Assemble(r.Numbers[:last], v)
	file, seen := r.files[words]
	if !seen {
		file = mapping.RelFile{Relation: uint32(len(r.leading))}
		r.files[words], r.leading = file, append(r.leading, slices.Clone(v[:last]))
	}
	return wideTag(file, v[last])
}

func (r *recording) relationName(file mapping.RelFile) string {
	var name []byte
	for i, value := range r.leading[file.Relation] {
		name = reflog.AppendValue(append(name, '/'), r.Numbers[i], value)
	}
	if name == nil {
		return onlyRelation
	}
	return string(name[1:])
}

// words is the inverse of tag.
func (r *recording) words(tag mapping.Tag) key.Words {
	values := append(make([]uint64, 0, key.MaxSize), r.leading[tag.Relation]...)
	return key.Assemble(r.Numbers, append(values, wideBlock(tag)))
}
